package actions

import (
	"cmp"
	"context"

	"nodelift/internal/kube"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// awaitRoom holds a drain while a node that would take its pods is short of memory already.
func (n *Node) awaitRoom(ctx context.Context, report wait.Reporter) error {
	if n.IgnorePressure {
		return nil
	}
	return n.await(ctx, report, wait.Condition{
		For:     "the other nodes to be free of memory pressure",
		Timeout: cmp.Or(n.DrainTimeout, drainAllowance),
		Probe: func(context.Context) (string, error) {
			nodes, err := n.Mirror.Nodes(kube.NodesUnderPressure)
			var names []string
			for _, node := range nodes {
				if node.Name != n.Name() && !node.Spec.Unschedulable {
					names = append(names, node.Name)
				}
			}
			if len(names) == 0 {
				return "", err
			}
			return "MemoryPressure on " + words.List(names, 3), err
		},
	}, kube.NodesUnderPressure)
}
