package actions

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// settleMargin makes the default settling time a little longer than the unit's restart delay.
const settleMargin = time.Second

// Ready proves that the restarted kubelet, and not the one before it, says Ready, and that it lasts.
func (n *Node) Ready() plan.Step {
	what := "Wait for a fresh Ready"
	if !n.Target.IsZero() {
		what += " at " + n.Target.String()
	}
	return plan.Step{
		Step: event.Step{
			ID:   "ready",
			What: fmt.Sprintf("%s, and for the kubelet to last %s", what, n.settle()),
			Why:  "The API goes on showing the old Ready for 40 s or more after a kubelet has died.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			service := n.watchService(report)
			err := n.awaitSteady(ctx, report, "a fresh Ready that lasts", n.settle(), func(ctx context.Context) (string, string, error) {
				unit, err := service.observe(ctx)
				if err != nil {
					return "", "", err
				}
				missing, err := n.notReady(ctx, unit, service.isNew(unit))
				return fmt.Sprint(unit.Process), missing, err
			}, kube.NodeNamed(n.Name()), kube.CertificateRequests)
			return service.explain(ctx, err)
		},
	}
}

func (n *Node) settle() time.Duration {
	if n.Settle != 0 {
		return n.Settle
	}
	return n.Facts.Machine.Unit.RestartDelay + settleMargin
}

func (n *Node) notReady(ctx context.Context, unit host.Unit, restarted bool) (string, error) {
	if !restarted || !unit.Active() {
		return n.Layout.Unit + " is " + unit.State(), nil
	}
	node, err := n.Mirror.Node(n.Name())
	if err != nil {
		return "", err
	}
	ready := kube.Condition(node, corev1.NodeReady)
	// The kubelet stamps its heartbeat, so both times are by the host's clock.
	switch heartbeat, running := ready.LastHeartbeatTime.Time, n.Layout.Running(node); {
	case heartbeat.Before(unit.Started) || heartbeat.Equal(n.restarted.heartbeat):
		return "the new kubelet has not reported yet", nil
	case !n.Target.IsZero() && !n.Target.Agrees(running):
		return "the Node reports version " + running.String(), nil
	case ready.Status != corev1.ConditionTrue:
		return "the Node is not Ready: " + ready.Message, nil
	}
	if n.Layout.ApprovesCertificates {
		if err := n.API.KubeletHealthy(ctx, n.Name()); err != nil {
			return "the API server cannot reach the kubelet, which needs its serving certificate: " + err.Error(), nil
		}
	}
	return "", nil
}

// awaitSteady waits until a condition has held for the whole of a span, with the same processes throughout.
// A blip is no failure: it starts the span again.
func (n *Node) awaitSteady(ctx context.Context, report wait.Reporter, what string, span time.Duration,
	probe func(context.Context) (processes, missing string, err error), topics ...kube.Topic,
) error {
	changes := n.Mirror.Subscribe(topics...)
	defer changes.Close()
	var steadySince time.Time
	var steadyProcesses string
	return wait.Until(ctx, report, wait.Condition{For: what, Timeout: n.ReadyTimeout + span, Wake: changes.C, Probe: func(ctx context.Context) (string, error) {
		asked := time.Now()
		processes, missing, err := probe(ctx)
		switch {
		case err != nil || missing != "":
			steadySince = time.Time{}
			return missing, err
		case steadySince.IsZero() || processes != steadyProcesses:
			steadySince, steadyProcesses = time.Now(), processes
			time.AfterFunc(span, changes.Wake)
		case asked.Sub(steadySince) >= span:
			return "", nil
		}
		return fmt.Sprintf("it holds now, and has to last %s", span), nil
	}})
}
