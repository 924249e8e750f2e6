package actions

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// restart is how things stood just before the latest restart, so that nothing old can pass for new.
type restart struct {
	process   host.Process
	heartbeat time.Time
	// hostClock is the host's time, in seconds since the epoch.
	hostClock string
}

// Restart restarts the node's service.
func (n *Node) Restart() plan.Step {
	return n.Start("restart", "Restart "+n.Layout.Unit, "Only a new process runs the new files.")
}

// Start starts the node's service afresh, as a step of that id. It ends once a new process exists:
// systemctl's own success proves nothing, and a service may not report as started until its certificate is approved.
func (n *Node) Start(id, what, why string) plan.Step {
	return plan.Step{
		Step:    event.Step{ID: id, What: what, Why: why},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := n.restart(ctx); err != nil {
				return err
			}
			service := n.watchService(report)
			err := wait.Until(ctx, report, wait.Condition{For: "a new " + n.Layout.Unit + " process", Timeout: n.ReadyTimeout, Probe: func(ctx context.Context) (string, error) {
				unit, err := service.observe(ctx)
				if err == nil && !service.isNew(unit) {
					return n.Layout.Unit + " is " + unit.State(), nil
				}
				return "", err
			}})
			return service.explain(ctx, err)
		},
	}
}

func (n *Node) restart(ctx context.Context) error {
	node, err := n.API.Node(ctx, n.Name())
	if err != nil {
		return err
	}
	output, err := n.Host.Output(ctx, fmt.Sprintf("date +%%s\n%s\nsystemctl daemon-reload\nsystemctl restart --no-block %s\n",
		host.UnitProbe(n.Layout.Unit), host.Quote(n.Layout.Unit)))
	if err != nil {
		return err
	}
	clock, unit, _ := strings.Cut(output, "\n")
	n.restarted = restart{
		process:   host.ParseUnit(unit).Process,
		heartbeat: kube.Condition(node, corev1.NodeReady).LastHeartbeatTime.Time,
		hostClock: clock,
	}
	return nil
}
