package openshift

import (
	"fmt"
	"slices"

	"nodelift/internal/facts"
	"nodelift/internal/preflight"
)

// SwapMustGo looks at every version on the host's path: of them all, only 3.8 refuses swap by default.
func (p *Platform) SwapMustGo(in *preflight.Input, h *facts.Host) (bool, string) {
	disable, keep := switched(h.Host, "openshift_disable_swap", false)
	overridden := ""
	if keep {
		overridden = fmt.Sprintf(" openshift_disable_swap=false (%s) is overridden, because OpenShift does not support swap from 3.9 on.", disable.Origin())
	}
	switch {
	case h.Machine.Kubelet.KeepsSwap:
		return false, `The node is set to accept swap (fail-swap-on: "false").`
	case argument(h.Machine.Kubelet.Config, "fail-swap-on") == "true":
		return true, `The node is set to refuse swap (fail-swap-on: "true"), and exits at its next start with swap on.`
	case h.Machine.Kubelet.Installed.Minor() == v38:
		return true, "The host has 3.8 installed, whose kubelet exits at its start with swap on." + overridden
	case slices.Contains(p.PassedThrough(in, h), v38):
		return true, "A master passes through 3.8, whose kubelet exits at its start with swap on." + overridden
	case in.Operation == preflight.Roll:
		return false, "This version's kubelet starts with swap on."
	case keep && in.Target.Before(v39):
		return false, fmt.Sprintf("openshift_disable_swap=false (%s), which holds up to 3.7.", disable.Origin())
	}
	return true, "Swap hides memory pressure from the kubelet, which then evicts too late." + overridden
}
