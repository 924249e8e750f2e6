package kubeadm

import (
	"cmp"
	"slices"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/plan"
	"nodelift/internal/platform"
	"nodelift/internal/preflight"
)

func (p Platform) Upgrade(in *preflight.Input, n *actions.Node) platform.Work {
	h := n.Facts
	wanted, _ := in.Packages(h)
	work := platform.Work{Ahead: append(n.Download(wanted), pullImages(n, in.Images(h))...)}
	switch {
	case !h.Roles.ControlPlane:
		// kubeadm overwrites the host's own kubelet settings. Should the run die before they are back, the node has to be cordoned.
		work.InService, work.Drained = installTools(n, wanted), []plan.Step{p.runKubeadm(n, false)}
		for i := range work.InService {
			work.InService[i].Early = true
		}
	case goesAhead(in, h):
	case p.swapGoesFirst(in, h):
		work.InService, work.Drained = prepareControlPlane(in, n), []plan.Step{p.runKubeadm(n, h == applier(in))}
	default:
		work.InService = p.upgradeControlPlane(in, n)
	}
	work.Drained = append(work.Drained,
		n.Install("packages", slices.DeleteFunc(slices.Clone(wanted), isTool), "The kubelet changes only on a drained node. Holds are put back as they were."),
		n.ConfigWait(upgradedConfig(n)))
	return work
}

// goesAhead reports whether the host's static pods are upgraded in a phase of their own. With several
// control planes they are, so that no kubelet is ever newer than an API server that it may talk to.
func goesAhead(in *preflight.Input, h *facts.Host) bool {
	return len(in.ControlPlane()) > 1 && h.Mark() == nil
}

// swapGoesFirst is true where kubeadm has to wait for a drain, as it may restart a control plane's kubelet.
func (p Platform) swapGoesFirst(in *preflight.Input, h *facts.Host) bool {
	mustGo, _ := p.SwapMustGo(in, h)
	return mustGo && len(h.Machine.Swap.Active) > 0
}

func prepareControlPlane(in *preflight.Input, n *actions.Node) []plan.Step {
	h := n.Facts
	wanted, _ := in.Packages(h)
	first := h == cmp.Or(applier(in), mastersWithWork(in)[0])
	untouched := first && apiServerVersion(h).Before(in.Target) && !n.HasBegun(applyCommand) && !n.HasBegun(kubeadmStep)
	return append(platform.When(untouched, n.EtcdSnapshot()), installTools(n, wanted)...)
}

// upgradeControlPlane needs no drain: the host's workloads keep running.
func (p Platform) upgradeControlPlane(in *preflight.Input, n *actions.Node) []plan.Step {
	return append(prepareControlPlane(in, n), inService(p.runKubeadm(n, n.Facts == applier(in))))
}

// inService lets a job end after the step without a drain, as the running kubelet is none the worse for it.
func inService(step plan.Step) plan.Step {
	step.Commits = false
	return step
}

func (p Platform) Cluster(in *preflight.Input, node func(*facts.Host) *actions.Node) platform.ClusterWork {
	masters := mastersWithWork(in)
	if len(masters) == 0 {
		return platform.ClusterWork{Notes: downtimeNotes(in)}
	}
	masters = slices.DeleteFunc(masters, func(h *facts.Host) bool { return !goesAhead(in, h) })
	if i := slices.Index(masters, applier(in)); i > 0 {
		masters[0], masters[i] = masters[i], masters[0]
	}
	staticPods := plan.Phase{Name: "API servers and etcd", Limit: 1}
	for _, h := range masters {
		n := node(h)
		staticPods.Add(&plan.Job{Host: h.Name, Steps: append(p.upgradeControlPlane(in, n), n.ControlPlane())})
	}
	return platform.ClusterWork{
		Before: []plan.Phase{p.swapOffPhase(in, masters, node), staticPods},
		Notes: append(downtimeNotes(in),
			"kubeadm rebuilds the static pod manifests from its ConfigMap: edits made to them by hand are lost, with a copy in /etc/kubernetes/tmp.",
			"The network plugin and the container runtime are not upgraded."),
	}
}

func mastersWithWork(in *preflight.Input) []*facts.Host {
	return slices.DeleteFunc(in.ControlPlane(), func(h *facts.Host) bool { return in.Operation != preflight.Upgrade || !in.HasWork(h) })
}

func (p Platform) swapOffPhase(in *preflight.Input, masters []*facts.Host, node func(*facts.Host) *actions.Node) plan.Phase {
	phase := plan.Phase{Name: "Swap off on the control plane", Limit: 1}
	for _, h := range masters {
		if _, why := p.SwapMustGo(in, h); p.swapGoesFirst(in, h) && h.Mark() == nil {
			n := node(h)
			phase.Add(&plan.Job{Host: h.Name, Steps: n.WhileDrained(n.SwapOff(why))})
		}
	}
	return phase
}

// downtimeNotes tells a cluster that is too small to hide the work what it will notice.
func downtimeNotes(in *preflight.Input) (notes []string) {
	masters := in.ControlPlane()
	stopsPods := len(mastersWithWork(in)) > 0 || (in.Reboots && slices.ContainsFunc(masters, in.HasWork))
	switch {
	case stopsPods && len(masters) == 1:
		notes = append(notes, "There is one control-plane host, so the API is away for a few minutes.")
	case stopsPods && in.Etcd != nil && in.Etcd.Quorum().Voters < 3 && slices.ContainsFunc(masters, runsEtcd):
		notes = append(notes, "etcd has fewer than three members, so the API is away whenever one restarts.")
	}
	if len(in.API.Nodes) == 1 {
		notes = append(notes, "There is one node, so every workload is down from its drain until its uncordon.")
	}
	return notes
}
