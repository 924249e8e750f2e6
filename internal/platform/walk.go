package platform

import (
	"slices"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
)

func (p Planner) work(n *actions.Node) Work {
	awaitConfig := n.ConfigWait(p.Platform.Config(n))
	switch p.Input.Operation {
	case preflight.Upgrade:
		return p.Platform.Upgrade(p.Input, n)
	case preflight.Fix:
		if remedy := p.Input.EvictionRemedy(n.Facts); remedy != nil {
			return Work{Drained: []plan.Step{n.EditConfig("eviction", "Correct the eviction settings in "+remedy.Path, remedy.Why, remedy.Diff, host.Edit{Path: remedy.Path, Change: remedy.Change}), awaitConfig}}
		}
		if _, _, unfinished := n.Facts.Unfinished(); !unfinished {
			return Work{}
		}
	}
	return Work{Drained: p.maintenance(n, awaitConfig)}
}

// maintenance is a roll's work on a drained node. No host reboots into a configuration that its kubelet cannot load.
func (p Planner) maintenance(n *actions.Node, awaitConfig plan.Step) (steps []plan.Step) {
	if n.Script != nil {
		steps = append(steps, n.RunScript(*n.Script))
	}
	reboots := n.Reboot != actions.RebootNever
	recheck := n.Recheck(func(now *facts.Host) []string { return p.Input.Recheck(n.Facts, now) })
	return slices.Concat(steps, []plan.Step{awaitConfig}, When(reboots, n.RebootHost()), When(reboots || n.Script != nil, recheck))
}

// walk is the whole procedure for one node.
func (p Planner) walk(n *actions.Node, work Work) []plan.Step {
	h := n.Facts
	restarts := len(work.Drained) > 0
	swapGoes, why := p.Input.SwapGoes(h)
	// A node that swap has brought down cannot be drained until the swap is gone.
	revival := When(swapGoes && h.Machine.DownForSwap() && h.Mark() == nil, n.SwapOff(why), n.Revive())
	swapGoes = swapGoes && len(revival) == 0
	if !restarts && h.Mark() == nil && (!swapGoes || h.Machine.Swap.Off()) {
		return append(revival, When(len(revival) > 0, n.Close())...)
	}
	return slices.Concat(
		revival,
		When(restarts, n.Peers()...),
		work.InService,
		n.WhileDrained(slices.Concat(
			When(swapGoes, n.SwapOff(why)),
			work.Drained,
			When(restarts, n.Restart(), n.Ready()),
			When(restarts && h.Roles.ControlPlane, n.ControlPlane()),
		)...),
	)
}
