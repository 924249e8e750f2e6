// Package preflight turns facts into findings. Every check is a pure function.
package preflight

import (
	"fmt"
	"slices"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/version"
)

// The operations that change a cluster.
const (
	Upgrade = "upgrade"
	Roll    = "roll"
)

// Input is what the checks and the planner work from.
type Input struct {
	*facts.Cluster
	Rules     Rules
	Operation string
	// Requested is the operator's --to. Target is the version that it comes to, and is zero for a roll.
	Requested, Target version.Version
	Consent           drain.Consent
	// Ignored lists the checks whose blockers count as warnings.
	Ignored           []string
	InventoryWarnings []string
}

// Rules is what the common checks need to know from a platform. Hosts passed to it have a Machine and a Node.
type Rules interface {
	// Path judges the way from where the cluster stands to the target.
	Path(in *Input) []finding.Finding
	// Behind reports whether the host has yet to reach the target.
	Behind(in *Input, h *facts.Host) bool
	// Unsupported returns a blocker if the host is of a kind that nodelift cannot handle.
	Unsupported(in *Input, h *facts.Host) []finding.Finding
	// SwapMustGo says whether swap has to be off, and why or why not.
	SwapMustGo(in *Input, h *facts.Host) (must bool, why string)
	// PackageNames lists what the host needs at the target version.
	PackageNames(in *Input, h *facts.Host) []string
	// PackageRemedy says how to make the target's packages available.
	PackageRemedy(in *Input, h *facts.Host) string
	// DiskNeed returns the bytes that must be free under a path.
	DiskNeed(h *facts.Host, path string) int64
	// NodeConfig judges the file that the node's service will load.
	NodeConfig(in *Input, h *facts.Host) []finding.Finding
}

// HasWork reports whether the run has a job for the host.
func (in *Input) HasWork(h *facts.Host) bool {
	if !h.Selected || !h.Roles.IsNode() || h.Machine == nil || h.Node == nil {
		return false
	}
	_, _, unfinished := h.Unfinished()
	return unfinished || in.Operation == Roll || in.Rules.Behind(in, h)
}

// hostCheck looks at one host that runs a kubelet.
type hostCheck struct {
	id  string
	run func(in *Input, h *facts.Host) []finding.Finding
	// needsOffers marks a check that waits for the slow second round.
	needsOffers bool
}

type clusterCheck struct {
	id  string
	run func(in *Input) []finding.Finding
}

const (
	sshCheck  = "ssh"
	nodeCheck = "node"
)

var hostChecks = []hostCheck{
	{id: nodeCheck, run: checkNode},
	{id: "version", run: checkVersion},
	{id: "swap", run: checkSwap},
	{id: "disk", run: checkDisk},
	{id: "packages", run: checkPackages, needsOffers: true},
	{id: "node-config", run: func(in *Input, h *facts.Host) []finding.Finding { return in.Rules.NodeConfig(in, h) }},
	{id: "drain", run: checkDrain},
}

var clusterChecks = []clusterCheck{
	{id: "inventory", run: checkInventory},
	{id: "api", run: checkAPI},
	{id: "upgrade-path", run: checkPath},
}

// HostCheckIDs lists the checks that every host gets, in order.
func HostCheckIDs() []string {
	ids := []string{sshCheck}
	for _, check := range hostChecks {
		ids = append(ids, check.id)
	}
	return ids
}

// Host runs the host checks whose facts have arrived, and reports whether that was all of them.
func Host(in *Input, h *facts.Host) (findings []finding.Finding, complete bool) {
	if !h.Answered() {
		return nil, false
	}
	findings = in.label(sshCheck, h.Name, checkSSH(h))
	for _, check := range hostChecks {
		result, ready := in.runHostCheck(check, h)
		if !ready {
			continue
		}
		findings = append(findings, in.label(check.id, h.Name, result)...)
	}
	return findings, !slices.ContainsFunc(hostChecks, func(check hostCheck) bool {
		return !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Check == check.id })
	})
}

func (in *Input) runHostCheck(check hostCheck, h *facts.Host) (findings []finding.Finding, ready bool) {
	switch {
	case !h.Roles.IsNode():
		return One(OK("runs no kubelet, so it is left alone")), true
	case h.Machine == nil || !h.Machine.Root:
		return One(Unchecked("the host cannot be read")), true
	case in.APIErr != nil:
		return One(Unchecked("the API cannot be read")), true
	case in.API == nil:
		return nil, false
	case h.Node == nil && check.id != nodeCheck:
		return One(Unchecked("the host's Node was not found")), true
	case check.needsOffers && h.Offers == nil && h.OffersErr == nil && in.installs(h):
		return nil, false
	}
	return check.run(in, h), true
}

// All runs every check on complete facts: the cluster's first, then each selected host's.
func All(in *Input) []finding.Finding {
	var findings []finding.Finding
	for _, check := range clusterChecks {
		findings = append(findings, in.label(check.id, "", check.run(in))...)
	}
	for _, h := range in.Hosts {
		if h.Selected {
			ofHost, _ := Host(in, h)
			findings = append(findings, ofHost...)
		}
	}
	return findings
}

func (in *Input) label(check, host string, findings []finding.Finding) []finding.Finding {
	for i := range findings {
		f := &findings[i]
		f.Check, f.Host = check, host
		if f.Severity == finding.Blocker && slices.Contains(in.Ignored, check) {
			f.Severity, f.Waived = finding.Warning, true
		}
	}
	return findings
}

// One wraps a single finding.
func One(f finding.Finding) []finding.Finding { return []finding.Finding{f} }

func found(severity finding.Severity, format string, args []any) finding.Finding {
	return finding.Finding{Severity: severity, Summary: fmt.Sprintf(format, args...)}
}

// OK is a check that passed.
func OK(format string, args ...any) finding.Finding { return found(finding.OK, format, args) }

// Planned is something that the run will mend.
func Planned(format string, args ...any) finding.Finding { return found(finding.Planned, format, args) }

// Warning is something that the operator should know.
func Warning(format string, args ...any) finding.Finding { return found(finding.Warning, format, args) }

// Blocker is something that would fail or lose data.
func Blocker(format string, args ...any) finding.Finding { return found(finding.Blocker, format, args) }

// Unchecked is a check that could not look, for a reason that another check reports.
func Unchecked(why string) finding.Finding {
	f := Warning("not checked: %s", why)
	f.Unchecked = true
	return f
}
