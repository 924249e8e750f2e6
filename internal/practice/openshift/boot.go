package openshift

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"nodelift/internal/practice/control"
	"nodelift/internal/practice/sim"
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
	n.tendStaticPods(true)
	n.World.Go(func() {
		for sim.Sleep(n.World.Context(), manifestPoll) == nil {
			n.tendStaticPods(false)
		}
	})
	if err != nil {
		return err
	}
	return n.awaitMaster(ctx)
}

func (n *Node) awaitMaster(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for n.API.Address() == "" || n.Etcd.Address() == "" || n.controllers.Load() == 0 {
		if err := sim.Sleep(ctx, time.Millisecond); err != nil {
			return fmt.Errorf("%s: the control plane did not start: %w", n.Name, err)
		}
	}
	return nil
}

// Strand leaves a node whose kubelet does not start as a playbook that gave up on it
// does: with its excluder lifted, and the last status of the release before.
func (n *Node) Strand(ctx context.Context, before Release) error {
	last := &kubelet{Node: n, release: before}
	last.postStatus(last.describe())
	n.platform.Store.Nodes.Edit("", n.Name, control.MarkSilent)
	return n.Shell.Session(ctx, true, nil, io.Discard, io.Discard).Run(n.platform.ServiceType+"-excluder", "unexclude")
}
