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
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// settleMargin makes the default settling time a little longer than the unit's restart delay.
const settleMargin = time.Second

// Ready proves that the kubelet that runs now, and not one before it, says Ready, and that it lasts.
func (n *Node) Ready() plan.Step {
	what := "Wait for a fresh Ready"
	if !n.Target.IsZero() {
		what += " at " + n.Target.String()
	}
	return plan.Step{
		Step: event.Step{
			ID:   "ready",
			What: fmt.Sprintf("%s, for the kubelet to last %s, and for the DaemonSet pods", what, n.SettleTime()),
			Why:  "The API goes on showing the old Ready for 40 s or more after a kubelet has died.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := n.awaitReady(ctx, report, n.Target); err != nil {
				return err
			}
			return n.awaitDaemons(ctx, report)
		},
	}
}

// Revive brings back a kubelet that was crashing, at whichever version is installed.
func (n *Node) Revive() plan.Step {
	return plan.Step{
		Step: event.Step{ID: "revive", What: "Restart " + n.Layout.Unit + ", and wait for a fresh Ready", Why: "A node that is down cannot be drained."},
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := n.restart(ctx, report); err != nil {
				return err
			}
			return n.awaitReady(ctx, report, version.Version{})
		},
	}
}

// SettleTime is how long a restarted service has to stay up.
func (n *Node) SettleTime() time.Duration {
	if n.Settle != 0 {
		return n.Settle
	}
	return n.Facts.Machine.Unit.RestartDelay + settleMargin
}

func (n *Node) awaitReady(ctx context.Context, report wait.Reporter, wanted version.Version) error {
	kubelet := n.watchKubelet(report)
	return kubelet.Explain(ctx, n.AwaitSteady(ctx, report, "a fresh Ready that lasts", n.SettleTime(), func(ctx context.Context) (string, string, error) {
		unit, missing, err := kubelet.observe(ctx)
		if err == nil && missing == "" {
			missing, err = n.notReady(ctx, unit, wanted)
		}
		return fmt.Sprint(unit.Process), missing, err
	}, kube.NodeNamed(n.Name()), kube.CertificateRequests))
}

func (n *Node) notReady(ctx context.Context, unit host.Unit, wanted version.Version) (string, error) {
	node, err := n.Mirror.Node(n.Name())
	if err != nil {
		return "", err
	}
	ready := kube.Condition(node, corev1.NodeReady)
	// The kubelet stamps its heartbeat, so both times are by the host's clock.
	switch heartbeat, running := ready.LastHeartbeatTime.Time, n.Layout.Running(node); {
	case heartbeat.Before(unit.Started) || heartbeat.Equal(n.oldHeartbeat):
		return "the new kubelet has not reported yet", nil
	case !wanted.IsZero() && !wanted.Agrees(running):
		return "the Node reports version " + running.String(), nil
	case ready.Status != corev1.ConditionTrue:
		return "the Node is not Ready: " + ready.Message, nil
	case n.Layout.ApprovesCertificates:
		if err := n.API.KubeletHealthy(ctx, n.Name()); err != nil {
			return "the API server cannot reach the kubelet, which needs its serving certificate: " + err.Error(), nil
		}
	}
	return "", nil
}

// AwaitSteady waits until a condition has held for the whole of a span, with the same processes throughout.
// A blip is no failure: it starts the span again.
func (n *Node) AwaitSteady(ctx context.Context, report wait.Reporter, what string, span time.Duration,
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
