package preflight

import (
	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

func checkVersion(in *Input, h *facts.Host) []finding.Finding {
	installed, running := h.Machine.Kubelet.Installed, in.Layout.Running(h.Node)
	state := "runs " + running.String()
	if installed.Agrees(running) {
		state = "runs " + installed.String()
	} else if !installed.IsZero() {
		state += " with " + installed.String() + " installed"
	}
	procedure := in.Rules.Procedure(in, h)
	switch {
	case procedure.Severity == finding.Blocker && in.HasWork(h):
		return One(procedure)
	case !installed.IsZero() && !installed.Agrees(running) && (in.Operation == Roll || in.EvictionRemedy(h) != nil):
		return One(Blocker("%s, so a restart would change its version", state).WithRemedy("Finish that upgrade: nodelift upgrade --to " + installed.String()))
	case in.Operation == Upgrade && in.Target.Before(installed) && !in.Target.Covers(installed):
		return One(Warning("%s, which is past the target; it is left alone", state))
	case in.Operation == Upgrade && in.HasWork(h):
		return One(Planned("%s, and goes to %s%s", state, in.Target, procedure.Summary).WithEvidence(procedure.Evidence))
	}
	return One(OK("%s", state))
}
