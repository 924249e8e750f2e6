package actions

import (
	"context"

	"nodelift/internal/etcd"
	"nodelift/internal/playbook"
	"nodelift/internal/wait"
)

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

// RunPlaybook runs one of the vendor's playbooks as a resumable command of this host's.
func (n *Node) RunPlaybook(ctx context.Context, report wait.Reporter, name string, play playbook.Play) error {
	return n.Resumable(ctx, name, func(key string) error {
		play.Key = key
		return n.Playbooks.Run(ctx, report, play)
	})
}
