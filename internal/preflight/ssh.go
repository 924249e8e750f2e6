package preflight

import (
	"errors"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/remote"
)

func checkSSH(_ *Input, h *facts.Host) []finding.Finding {
	if h.Err != nil {
		return One(failure(h.Err))
	}
	if h.Roles.IsNode() && !h.Machine.Root {
		return One(Blocker("commands do not run as root").WithEvidence("connected as " + h.Endpoint).
			WithRemedy("Leave ansible_become_user at root for this host."))
	}
	var findings []finding.Finding
	for _, warning := range h.Warnings {
		findings = append(findings, Warning("%s", warning).WithEvidence("connected as "+h.Endpoint))
	}
	return orElse(findings, OK("reachable").WithEvidence("connected as "+h.Endpoint))
}

// failure is the blocker for an error, with the connection layer's own evidence and remedy if it has them.
func failure(err error) finding.Finding {
	if failed, ok := errors.AsType[*remote.Error](err); ok {
		return Blocker("%s", failed.Summary).WithEvidence(failed.Evidence).WithRemedy(failed.Remedy)
	}
	return Blocker("%v", err)
}
