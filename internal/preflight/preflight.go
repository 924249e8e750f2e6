// Package preflight turns facts into findings. Every check is a pure function.
package preflight

import (
	"slices"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

// hostCheck looks at one host that runs a kubelet.
type hostCheck struct {
	id  string
	run func(in *Input, h *facts.Host) []finding.Finding
	// needsOffers marks a check that waits for the slow second round.
	needsOffers bool
	// needsTarget marks a check that means nothing for a target that cannot be reached.
	needsTarget bool
}

type clusterCheck struct {
	id  string
	run func(in *Input) []finding.Finding
}

// The ids of the checks that other code refers to.
const (
	sshCheck       = "ssh"
	nodeCheck      = "node"
	SwapCheck      = "swap"
	SchedulerCheck = "scheduler-policy"
	EvictionCheck  = "eviction"
	PressureCheck  = "memory-pressure"
)

const noTarget = "the target cannot be reached"

var hostChecks = []hostCheck{
	{id: nodeCheck, run: checkNode},
	{id: "version", run: checkVersion, needsTarget: true},
	{id: SwapCheck, run: checkSwap},
	{id: "disk", run: checkDisk},
	{id: "packages", run: checkPackages, needsOffers: true, needsTarget: true},
	{id: "node-config", run: func(in *Input, h *facts.Host) []finding.Finding { return in.Rules.NodeConfig(in, h) }},
	{id: SchedulerCheck, run: func(in *Input, h *facts.Host) []finding.Finding { return in.Rules.SchedulerPolicy(in, h) }},
	{id: EvictionCheck, run: checkEviction},
	{id: PressureCheck, run: checkPressure},
	{id: "drain", run: checkDrain, needsTarget: true},
}

var clusterChecks = []clusterCheck{
	{id: "inventory", run: checkInventory},
	{id: "api", run: checkAPI},
	{id: "upgrade-path", run: checkPath},
	{id: "playbook", run: checkPlaybook},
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
	complete = true
	for _, check := range hostChecks {
		result, ready := in.runHostCheck(check, h)
		findings, complete = append(findings, in.label(check.id, h.Name, result)...), complete && ready
	}
	return findings, complete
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
	case in.impossible != nil && check.needsTarget:
		return One(Unchecked(noTarget)), true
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
