package openshift

import (
	"context"
	"slices"
)

// Boot starts the host's services and returns once they are up. If it is the kubelet that fails, the rest runs on.
func (n *Node) Boot(ctx context.Context, release Release) error {
	var units []string
	for _, daemon := range release.daemons() {
		units = append(units, daemon.Name)
	}
	isMaster := slices.Contains(n.platform.Masters, n.Name)
	if isMaster && !release.Bootstraps() {
		units = append(append(units, "etcd"), n.MasterUnits(release)...)
	}
	for _, unit := range units {
		if err := n.Machine.Boot(ctx, unit); err != nil {
			return err
		}
	}
	n.World.Go(n.runSyncPod)
	err := n.Machine.Boot(ctx, n.Service())
	if !isMaster {
		return err
	}
	if n.TendStaticPods(); err != nil {
		return err
	}
	return n.Await(ctx, func() bool {
		for _, file := range manifests {
			if release.Bootstraps() && !n.RunsManifest(file) {
				return false
			}
		}
		return n.API.Address() != "" && n.Etcd.Address() != "" && n.Controllers.Load() != 0
	})
}

// Strand leaves a node whose kubelet does not start as a playbook that gave up on it
// does: with its excluder lifted, and the last status of the release before.
func (n *Node) Strand(before Release) error {
	n.LeaveSilent(before.kubelet(nil))
	return n.Run(n.platform.ServiceType+"-excluder", "unexclude")
}
