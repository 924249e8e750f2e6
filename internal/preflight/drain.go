package preflight

import (
	"cmp"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/forecast"
	"nodelift/internal/words"
)

func (in *Input) drains(h *facts.Host) bool {
	return in.HasWork(h) && (in.Operation != Upgrade || in.Rules.Drains(in, h))
}

// forecast is worked out once a host, however often its checks run.
func (in *Input) forecast(h *facts.Host) *forecast.Drain {
	if h.Drain == nil {
		h.Drain = new(in.API.Forecast.Node(h.Node.Name))
	}
	return h.Drain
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
			WithRemedy("Move or save them first, or accept the loss with "+cmp.Or(in.consentFlags, drain.Flags(refused))))
	} else if len(losses) > 0 {
		findings = append(findings, Warning("the drain loses pods or their data, as agreed").WithEvidence(drain.Describe(losses)))
	}
	findings = append(findings, in.forecast(h).EvictionFindings()...)
	return orElse(findings, OK("%s would move, and nothing would be lost", words.Count(len(leaving), "pod")))
}

func checkCapacity(in *Input, h *facts.Host) []finding.Finding {
	if !in.drains(h) {
		return One(OK("the node is not drained"))
	}
	return in.forecast(h).CapacityFindings()
}

// RefusedLosses returns what the run's drains would destroy without consent.
func (in *Input) RefusedLosses() (refused []drain.Loss) {
	for _, h := range in.Hosts {
		if in.drains(h) {
			refused = append(refused, in.Consent.Refused(drain.Losses(in.Leaving(h), h.Machine.EmptyVolumes))...)
		}
	}
	return refused
}
