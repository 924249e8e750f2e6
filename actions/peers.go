package actions

import (
	"context"
	"slices"
	"strings"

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

func (n *Node) awaitOwnMember(ctx context.Context, report wait.Reporter) error {
	return n.awaitEtcd(ctx, report, "this host's etcd member", func(q etcd.Quorum, own string) bool { return !q.Lost() && !slices.Contains(q.Absent, own) })
}

// awaitEtcd gives holds the name of this host's own member, if it has one.
func (n *Node) awaitEtcd(ctx context.Context, report wait.Reporter, what string, holds func(q etcd.Quorum, own string) bool) error {
	if len(n.etcdClients) == 0 {
		return nil
	}
	return wait.Until(ctx, report, wait.Condition{For: what, Timeout: n.ReadyTimeout, Probe: func(ctx context.Context) (string, error) {
		health, err := n.askEtcd(ctx)
		if err != nil {
			return err.Error(), nil
		}
		own := health.MemberOn(append([]string{n.Name(), n.Facts.Name, n.Facts.Machine.Hostname}, n.Facts.Machine.Addresses...)...)
		if quorum := health.Quorum(); !holds(quorum, own) {
			return "etcd lacks " + strings.Join(quorum.Absent, ", "), nil
		}
		return "", nil
	}})
}

// askEtcd goes through the first host that gets an answer.
func (r *Run) askEtcd(ctx context.Context) (health *etcd.Health, err error) {
	for _, client := range r.etcdClients {
		if health, err = etcd.Survey(ctx, client.Host, r.Layout.Etcd(client.Facts.Machine)); err == nil {
			break
		}
	}
	return health, err
}

// ClearForPlaybook comes before a playbook that restarts the masters on its own. It checks etcd's quorum afresh,
// applies the operator's consents if the playbook drains them, and returns the Nodes that are cordoned now.
func (n *Node) ClearForPlaybook(ctx context.Context, report wait.Reporter, masters []*Node, drains bool) (cordoned []string, err error) {
	if err := n.awaitEtcd(ctx, report, "etcd to be able to spare a member", func(q etcd.Quorum, _ string) bool { return !q.Fragile() }); err != nil {
		return nil, err
	}
	cordoned = []string{}
	for _, master := range masters {
		if drains {
			if err := master.CheckLosses(ctx); err != nil {
				return nil, err
			}
		}
		current, err := n.API.Node(ctx, master.Name())
		if err != nil {
			return nil, err
		}
		if current.Spec.Unschedulable {
			cordoned = append(cordoned, current.Name)
		}
	}
	return cordoned, nil
}
