// Package preflight turns facts into findings. Every check is a pure function.
package preflight

import (
	"slices"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

const (
	noTarget = "the target cannot be reached"
	noAPI    = "the API cannot be read"
	// mostNames bounds a list of Nodes in one finding.
	mostNames = 20
)

// HostCheckIDs lists the checks that every host gets, in order.
func HostCheckIDs() (ids []string) {
	for _, check := range hostChecks {
		ids = append(ids, check.ID)
	}
	return ids
}

// Host runs the host checks whose facts have arrived, and reports whether that was all of them.
func Host(in *Input, h *facts.Host) (findings []finding.Finding, complete bool) {
	if !h.Answered() {
		return nil, false
	}
	complete = true
	for _, check := range hostChecks {
		result, ready := in.runHostCheck(check, h)
		findings, complete = append(findings, in.label(check.ID, h.Name, result)...), complete && ready
	}
	return findings, complete
}

func (in *Input) runHostCheck(check Check, h *facts.Host) (findings []finding.Finding, ready bool) {
	switch {
	case check.ID == sshCheck:
	case !h.Roles.IsNode():
		return One(OK("runs no kubelet, so it is left alone")), true
	case !h.Readable():
		return One(Unchecked("the host cannot be read")), true
	case in.API == nil && in.APIErr == nil:
		return nil, false
	case in.APIErr != nil && !check.withoutAPI:
		return One(Unchecked(noAPI)), true
	case h.Node == nil && !check.withoutAPI && check.ID != nodeCheck:
		return One(Unchecked("the host's Node was not found")), true
	case in.impossible != nil && check.needsTarget:
		return One(Unchecked(noTarget)), true
	case check.awaits != nil && check.awaits(in, h):
		return nil, false
	}
	return check.onHost(in, h), true
}

// All runs every check on complete facts: the cluster's first, then each selected host's.
func All(in *Input) []finding.Finding {
	in.consentFlags = drain.Flags(in.RefusedLosses()) // of the whole run, so that one set of flags is enough
	var findings []finding.Finding
	for _, check := range clusterChecks {
		findings = append(findings, in.label(check.ID, "", check.onCluster(in))...)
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
