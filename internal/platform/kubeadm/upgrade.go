package kubeadm

import (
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
	// With more than one control-plane host, apply has been run by hand: see Path.
	applies := h.Roles.ControlPlane && len(in.ControlPlane()) == 1
	swapMustGo, _ := p.SwapMustGo(in, h)
	// The slow apply goes before the cordon, unless swap is on: kubeadm may restart a control plane's kubelet.
	early := applies && (!swapMustGo || len(h.Machine.Swap.Active) == 0)

	installKubeadm := n.Install("kubeadm", wanted[:1], "kubeadm has to be new before the kubelet is. Nothing that runs is touched.")
	installKubeadm.Commits = false
	upgrade := runKubeadm(n, applies)
	upgrade.Commits = !early
	return platform.Work{
		Ahead: n.Download(wanted),
		InService: slices.Concat(
			switchRepository(n, wanted),
			platform.When(applies && hasStackedEtcd(h) && apiServerVersion(h).Before(in.Target) && !h.Machine.Intent.HasBegun(kubeadmStep), n.EtcdSnapshot()),
			[]plan.Step{installKubeadm},
			platform.When(early, upgrade),
		),
		Drained: append(platform.When(!early, upgrade),
			n.Install("packages", wanted[1:], "The kubelet changes only on a drained node. Holds are put back as they were."),
			n.ConfigWait(upgradedConfig(n)),
		),
	}
}

func (Platform) Cluster(in *preflight.Input, _ func(*facts.Host) *actions.Node) platform.ClusterWork {
	if in.Operation != preflight.Upgrade || !slices.ContainsFunc(in.ControlPlane(), in.HasWork) {
		return platform.ClusterWork{}
	}
	notes := []string{
		"kubeadm rebuilds the static pod manifests from its ConfigMap: edits made to them by hand are lost, with a copy in /etc/kubernetes/tmp.",
		"The network plugin and the container runtime are not upgraded.",
	}
	if len(in.ControlPlane()) == 1 {
		notes = append(notes, "There is one control-plane host, so the API is away for a few minutes.")
	}
	return platform.ClusterWork{Notes: notes}
}
