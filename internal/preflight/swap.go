package preflight

import (
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// SwapGoes reports whether this run switches the host's swap off, if it has any, and why.
func (in *Input) SwapGoes(h *facts.Host) (goes bool, why string) {
	must, why := in.Rules.SwapMustGo(in, h)
	return must && (in.Operation != Fix || in.Fixes(SwapCheck) || in.EvictionRemedy(h) != nil), why
}

func checkSwap(in *Input, h *facts.Host) []finding.Finding {
	state := h.Machine.Swap
	if state.Off() {
		return One(OK("swap is off"))
	}
	summary := "swap is on"
	if len(state.Active) == 0 {
		summary = "swap would come on at the next boot"
	}
	must, why := in.Rules.SwapMustGo(in, h)
	goes, _ := in.SwapGoes(h)
	evidence := strings.TrimSpace(why + "\n" + state.Describe())
	switch {
	case !must:
		return One(OK("%s, and is kept", summary).WithEvidence(evidence))
	case !in.HasWork(h) || !goes:
		return One(Warning("%s, and this run leaves it", summary).WithEvidence(evidence).WithRemedy("nodelift fix swap"))
	}
	findings := One(Planned("%s; it goes off while the node is drained", summary).WithEvidence(evidence))
	if h.Machine.DownForSwap() {
		findings = One(Planned("swap is on, which is why the node is down; it goes off first").WithEvidence(evidence + "\n" + h.Machine.LastWords))
	}
	if !state.Fits() {
		findings = append(findings, Warning("more is swapped out than fits into memory now").
			WithEvidence(words.Bytes(state.Used())+" of swap in use, "+words.Bytes(state.MemAvailable)+" of memory available").
			WithRemedy("It is measured again after the drain. If it still does not fit, the node goes back into service as it was."))
	}
	if len(state.Scripts) > 0 {
		findings = append(findings, Warning("a script may switch swap on again at boot").WithEvidence(strings.Join(state.Scripts, "\n")).
			WithRemedy("Take its swapon out. nodelift does not edit scripts that do other things too."))
	}
	if state.Unexplained() {
		findings = append(findings, Warning("nothing in fstab or systemd explains the swap").WithEvidence(state.Describe()).
			WithRemedy("If a boot script switches it on, take that out: nodelift can only switch it off now."))
	}
	return findings
}
