package actions

import (
	"context"
	"slices"
	"strings"

	"nodelift/internal/etcd"
	"nodelift/internal/wait"
)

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
