package actions

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Restart restarts the node's service.
func (n *Node) Restart() plan.Step {
	step := n.Start("restart", "Restart "+n.Layout.Unit, "Only a new process runs the new files.")
	step.Do = func(ctx context.Context, report wait.Reporter) error {
		if err := n.AwaitPeers(ctx, report); err != nil {
			return err
		}
		return n.restart(ctx, report)
	}
	return step
}

// Start starts the node's service afresh, as a step of that id. It ends once a new process exists.
func (n *Node) Start(id, what, why string) plan.Step {
	return plan.Step{Step: event.Step{ID: id, What: what, Why: why}, Commits: true, Do: n.restart}
}

func (n *Node) restart(ctx context.Context, report wait.Reporter) error {
	node, err := n.API.Node(ctx, n.Name())
	if err != nil {
		return err
	}
	n.oldHeartbeat = kube.Condition(node, corev1.NodeReady).LastHeartbeatTime.Time
	if err := n.kubelet.Restart(ctx, report); err != nil {
		return err
	}
	kubelet := n.watchKubelet(report)
	return kubelet.Explain(ctx, wait.Until(ctx, report, wait.Condition{
		For:     "a new " + n.Layout.Unit + " process",
		Timeout: n.ReadyTimeout,
		Probe: func(ctx context.Context) (string, error) {
			unit, missing, err := kubelet.observe(ctx)
			if kubelet.isNew(unit) {
				return "", err
			}
			return missing, err
		},
	}))
}

// kubeletWatch follows the node's service, and approves the certificates that it is waiting for.
type kubeletWatch struct {
	*ServiceWatch
	approver *approver
}

func (n *Node) watchKubelet(report wait.Reporter) kubeletWatch {
	return kubeletWatch{n.kubelet.Watch(report), &approver{Node: n, report: report, seen: map[string]bool{}}}
}

func (w kubeletWatch) observe(ctx context.Context) (unit host.Unit, missing string, err error) {
	if unit, missing, err = w.Observe(ctx); err == nil {
		err = w.approver.approvePending(ctx)
	}
	return unit, missing, err
}
