package preflight

import (
	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

func (in *Input) drains(h *facts.Host) bool {
	return in.HasWork(h) && (in.Operation != Upgrade || in.Rules.Drains(in, h))
}

func checkDrain(in *Input, h *facts.Host) []finding.Finding {
	if !in.drains(h) {
		return One(OK("the node is not drained"))
	}
	var findings []finding.Finding
	leaving := in.Leaving(h)
	losses := drain.Losses(leaving, h.Machine.EmptyVolumes)
	if refused := in.Consent.Refused(losses); len(refused) > 0 {
		findings = append(findings, Blocker("a drain would lose pods or their data").WithEvidence(drain.Describe(refused)).
			WithRemedy("Move or save them first, or accept the loss with "+drain.Flags(in.refusedAnywhere())))
	} else if len(losses) > 0 {
		findings = append(findings, Warning("the drain loses pods or their data, as agreed").WithEvidence(drain.Describe(losses)))
	}
	for _, pod := range leaving {
		if obstacle := in.API.Budgets.Obstacle(pod); obstacle != nil {
			findings = append(findings, BlockerIf(obstacle.Permanent, "%s", obstacle.What).WithRemedy(obstacle.Remedy))
		}
	}
	if len(findings) == 0 {
		return One(OK("%s would move, and nothing would be lost", words.Count(len(leaving), "pod")))
	}
	return findings
}

// refusedAnywhere returns the losses of the whole run, so that one set of flags is enough.
func (in *Input) refusedAnywhere() []drain.Loss {
	var refused []drain.Loss
	for _, h := range in.Hosts {
		if in.drains(h) {
			refused = append(refused, in.Consent.Refused(drain.Losses(in.Leaving(h), h.Machine.EmptyVolumes))...)
		}
	}
	return refused
}
