package actions

import (
	"context"
	"slices"

	"nodelift/internal/etcd"
	"nodelift/internal/event"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Peers keeps a host with an API server or an etcd member in service while any other is not whole. Other hosts get no step.
func (n *Node) Peers() []plan.Step {
	if !n.hasPeers() {
		return nil
	}
	return []plan.Step{{
		Step: event.Step{
			ID:   "peers",
			What: "Check that the other control-plane hosts are whole, and that etcd can spare a member",
			Why:  "With one of them down already, losing this one could cost etcd its quorum.",
		},
		Cancelable: true,
		Do:         n.AwaitPeers,
	}}
}

func (n *Node) hasPeers() bool {
	if n.Facts.Roles.ControlPlane {
		return len(n.components) > 1
	}
	return n.Facts.Roles.Etcd
}

// AwaitPeers also comes just before each thing that stops such a host's pods, as a drain or an install takes minutes.
func (n *Node) AwaitPeers(ctx context.Context, report wait.Reporter) error {
	if !n.hasPeers() {
		return nil
	}
	err := wait.Until(ctx, report, wait.Condition{For: "the other control-plane hosts", Timeout: n.ReadyTimeout, Probe: func(context.Context) (string, error) {
		for peer := range n.components {
			if peer == n.Name() {
				continue
			}
			if _, missing, err := n.inspectComponents(peer); err != nil || missing != "" {
				return missing, err
			}
		}
		return "", nil
	}})
	if err != nil {
		return err
	}
	// Restarting a member that is down already costs nothing, and may be its repair.
	return n.awaitEtcd(ctx, report, "etcd to be able to spare a member", func(q etcd.Quorum, own string) bool {
		return !q.Fragile() || slices.Equal(q.Absent, []string{own})
	})
}
