package openshift

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/preflight"
	"nodelift/internal/schedulerpolicy"
	"nodelift/internal/version"
	"nodelift/internal/words"
)

const (
	stockPolicyPath = masterDir + "/scheduler.json"
	// removalsPath keeps the entries that were taken out of the policy until they can go back.
	// It outlives a run, as "nodelift fix" may take them out long before the upgrade.
	removalsPath = host.StateDir + "/scheduler-removals.json"
)

// policyPath returns "" for a master that uses the scheduler's defaults.
func policyPath(m *facts.Machine) string {
	if file := masterSettings(m).Text("kubernetesMasterConfig.schedulerConfigFile"); file != "" {
		return resolve(masterDir, file)
	}
	return ""
}

// policyFile is a master's scheduler policy, before and after an edit.
type policyFile struct {
	path             string
	before, after    *schedulerpolicy.Policy
	earlier, removed []schedulerpolicy.Removal
	err              error
}

func readPolicy(h *facts.Host) policyFile {
	path := policyPath(h.Machine)
	if path == "" {
		return policyFile{}
	}
	return parsePolicy(path, h.Machine.Answers)
}

func policyProbes(path string) host.Probes {
	return host.Probes{"policy": host.Cat(path), "policy-removals": host.Cat(removalsPath)}
}

func parsePolicy(path string, answers host.Answers) policyFile {
	f := policyFile{path: path}
	if !answers["policy"].OK {
		f.err = fmt.Errorf("%s cannot be read", path)
		return f
	}
	if f.before, f.err = schedulerpolicy.Parse(answers["policy"].Text); f.err != nil {
		f.err = fmt.Errorf("%s: %w", path, f.err)
	} else if removals := answers["policy-removals"]; removals.OK && json.Unmarshal([]byte(removals.Text), &f.earlier) != nil {
		f.err = fmt.Errorf("%s does not parse", removalsPath)
	}
	f.after, f.removed = f.before, f.earlier
	return f
}

// settled makes the policy what a release wants.
func (f policyFile) settled(release version.Version) policyFile {
	if f.after != nil {
		f.after, f.removed = f.after.Settle(kubernetesOf(release), f.removed)
	}
	return f
}

// readyFor makes the policy one that every release on the path accepts.
func (f policyFile) readyFor(path []version.Version) policyFile {
	if f.after != nil {
		var removed []schedulerpolicy.Removal
		f.after, removed = f.after.TakeOut(kubernetesPath(path))
		for _, r := range removed {
			if !slices.ContainsFunc(f.removed, func(known schedulerpolicy.Removal) bool { return known.Name == r.Name }) {
				f.removed = append(slices.Clip(f.removed), r)
			}
		}
	}
	return f
}

func (f policyFile) changes() bool { return f.before != nil && f.before.String() != f.after.String() }

func (f policyFile) diff() string {
	if f.before == nil {
		return ""
	}
	return words.Diff(f.path, f.before.String(), f.after.String())
}

func kubernetesPath(releases []version.Version) []version.Version {
	path := make([]version.Version, len(releases))
	for i, release := range releases {
		path[i] = kubernetesOf(release)
	}
	return path
}

// schedulerPath returns the releases whose controllers will load a master's policy, from now to the target.
func (p *Platform) schedulerPath(in *preflight.Input, h *facts.Host) []version.Version {
	path := append([]version.Version{in.Version(h).Minor()}, p.PassedThrough(in, h)...)
	if path[0].Before(in.Target.Minor()) && !hopTo(in.Target).to.IsZero() {
		path = append(path, in.Target.Minor())
	}
	return slices.Compact(path)
}

// mendPolicy is what fix does: the policy for today's release, less what the target's path would refuse.
func (p *Platform) mendPolicy(in *preflight.Input, h *facts.Host) func(policyFile) policyFile {
	path := p.schedulerPath(in, h)
	return func(f policyFile) policyFile { return f.settled(path[0]).readyFor(path) }
}

func (p *Platform) SchedulerPolicy(in *preflight.Input, h *facts.Host) []finding.Finding {
	f := readPolicy(h)
	if !h.Roles.ControlPlane || f.path == "" {
		return preflight.One(preflight.OK("the host has no scheduler policy"))
	}
	if f.err != nil {
		return preflight.One(preflight.BlockerIf(in.HasWork(h), "the controllers could not start again: %v", f.err))
	}
	mends := in.Fixes(preflight.SchedulerCheck) || (in.Operation == preflight.Upgrade && in.HasWork(h))
	path := p.schedulerPath(in, h)
	var findings []finding.Finding
	for _, problem := range f.before.Check(kubernetesPath(path)) {
		where := fmt.Sprintf("%s:%d", f.path, problem.Line)
		switch refuser := releaseOf(problem.RefusedBy); {
		case refuser.IsZero():
			findings = append(findings, preflight.Warning("the policy names %s, which nodelift does not know", problem.Name).WithEvidence(where).
				WithRemedy("Unless the scheduler of "+join(path, " and ")+" has it, the controllers will not start."))
		case mends:
			findings = append(findings, preflight.Planned("the policy names %s, on which the controllers of %s exit; it is migrated", problem.Name, refuser).
				WithEvidence(where+"\n"+f.readyFor(path).settled(path[len(path)-1]).diff()).WithRemedy("To take it out ahead of the upgrade: nodelift fix scheduler-policy"))
		default:
			findings = append(findings, preflight.Warning("the policy names %s, on which the controllers of %s exit", problem.Name, refuser).
				WithEvidence(where).WithRemedy("nodelift fix scheduler-policy"))
		}
	}
	if predicates, _ := h.Var("openshift_master_scheduler_predicates"); predicates.Defined() && !in.Target.Before(v39) && strings.Contains(fmt.Sprint(predicates.Data()), "NoVolumeNodeConflict") {
		findings = append(findings, preflight.Warning("the inventory names NoVolumeNodeConflict, and a later install playbook would put it back").
			WithEvidence(predicates.Origin()).WithRemedy("Write CheckVolumeBinding in its place."))
	}
	if len(findings) == 0 {
		return preflight.One(preflight.OK("every name in the policy is known to %s", join(path, " and ")).WithEvidence(f.path))
	}
	return findings
}
