package preflight

import (
	"slices"
	"strings"

	"nodelift/internal/eviction"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/pressure"
	"nodelift/internal/words"
	"nodelift/internal/yamlmap"
)

// EvictionSource is a file or ConfigMap that gives a node its eviction settings.
type EvictionSource struct {
	// Name is the file's path, or says which ConfigMap it is.
	Name     string
	Settings eviction.Settings
	// ByHand returns how the operator has to make the correction, or "" if nodelift can.
	ByHand func(corrected eviction.Settings) string
	// Content, Kind and Write are what nodelift needs for that.
	Content, Kind string
	Write         func(eviction.Settings, yamlmap.Map)
}

// Remedy is an edit that mends a finding.
type Remedy struct {
	Path, Why, Diff string
	Change          func(old string) (string, error)
}

func (in *Input) evictionNode(h *facts.Host) eviction.Node {
	release := in.Layout.Running(h.Node)
	if release.Before(in.Target) {
		release = in.Target
	}
	return eviction.Node{Kubernetes: in.Layout.Kubernetes(release), Capacity: h.Node.Status.Capacity, MissingCgroups: h.Machine.MissingCgroups}
}

// EvictionRemedy returns the edit that this run makes to the host's eviction settings, if any.
func (in *Input) EvictionRemedy(h *facts.Host) *Remedy {
	if !in.Fixes(EvictionCheck) {
		return nil
	}
	source := in.Rules.EvictionSources(in, h)[0]
	corrected, changed := eviction.Correct(source.Settings, in.evictionNode(h))
	before, err := yamlmap.Parse(source.Content, source.Kind)
	if !changed || source.ByHand(corrected) != "" || err != nil {
		return nil
	}
	change := func(old string) (string, error) {
		config, err := yamlmap.Parse(old, source.Kind)
		if err != nil {
			return "", err
		}
		source.Write(corrected, config)
		return config.String(), nil
	}
	after, _ := change(source.Content)
	return &Remedy{
		Path: source.Name, Change: change, Diff: words.Diff(source.Name, before.String(), after),
		Why: "The kubelet would refuse the present ones, or they would fail the node under load. It reads them only at its start. A threshold that comes back on starts evictions where it is passed already.",
	}
}

func checkEviction(in *Input, h *facts.Host) []finding.Finding {
	var findings []finding.Finding
	node, mending := in.evictionNode(h), in.EvictionRemedy(h) != nil
	for i, source := range in.Rules.EvictionSources(in, h) {
		corrected, correctable := eviction.Correct(source.Settings, node)
		remaining := eviction.Judge(corrected, node)
		for _, f := range eviction.Judge(source.Settings, node) {
			if len(findings) == 0 {
				f.Memory = withUse(eviction.Memory(source.Settings, node), h.Machine)
			}
			f.Evidence = "In " + source.Name + ":\n" + f.Evidence
			mendable := correctable && !slices.ContainsFunc(remaining, func(r finding.Finding) bool { return r.Summary == f.Summary })
			switch {
			case f.Severity == finding.OK:
			case mendable && mending && i == 0:
				f.Severity = finding.Planned
			case mendable && source.ByHand(corrected) != "":
				f.Remedy = strings.TrimSpace(f.Remedy + "\n" + source.ByHand(corrected))
			case mendable && i == 0 && in.Operation == Upgrade && in.undoes(h, corrected) != "":
				f.Remedy = strings.TrimSpace(f.Remedy + "\n`nodelift fix eviction` applies that, but the upgrade then replaces this file with " +
					in.undoes(h, corrected) + ". Make the change there too, or the upgrade is blocked.")
			case mendable:
				f.Fixable = i == 0
				f.Remedy = strings.TrimSpace(f.Remedy + "\n`nodelift fix eviction` applies that.")
			}
			if f.Severity == finding.Blocker && !in.HasWork(h) && in.Operation != Fix {
				f.Severity = finding.Warning // this run does not restart the kubelet
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// undoes names the source that the upgrade would put in the place of a host's own corrected settings, if there is one.
func (in *Input) undoes(h *facts.Host, corrected eviction.Settings) string {
	fixed, machine := *h, *h.Machine
	fixed.Machine, machine.Kubelet.Eviction = &machine, corrected
	if sources := in.Rules.EvictionSources(in, &fixed); len(sources) > 1 {
		return sources[1].Name
	}
	return ""
}

func withUse(memory *finding.Memory, m *facts.Machine) *finding.Memory {
	if memory != nil && m.Memory > 0 {
		memory.Used = max(0, m.Memory-m.Swap.MemAvailable)
	}
	return memory
}

func checkPressure(in *Input, h *facts.Host) []finding.Finding {
	return pressure.Judge(h.Node, in.API.PodsOn[h.Node.Name], in.API.Events[h.Node.Name], in.API.Taken)
}
