package kubeadm

import (
	"context"
	"errors"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

const kubeadmStep = "kubeadm-upgrade"

func runKubeadm(n *actions.Node, applies bool) plan.Step {
	command, why := "kubeadm upgrade node", "It writes the kubelet's configuration for the new version."
	if applies {
		command = "kubeadm upgrade apply --yes v" + n.Target.String()
		why = "It replaces etcd, the API server, the controller manager and the scheduler in turn. The API is away at times, and workloads keep running."
	}
	return n.Once(plan.Step{
		Step: event.Step{ID: kubeadmStep, What: "Run " + command, Why: why},
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := errors.Join(rememberOwnSettings(ctx, n), n.Keep(ctx, rewritten...)); err != nil {
				return err
			}
			err := n.Resumable(ctx, kubeadmStep, func(key string) error {
				return runPatiently(ctx, n, report, host.Command{Name: kubeadmStep, For: "kubeadm to end", Script: command, Timeout: actions.CommandTimeout, Key: key})
			})
			if err != nil && !host.Failed(err) {
				return err // it may still be running
			}
			return errors.Join(err, restoreOwnSettings(ctx, n))
		},
	})
}

// healthCheckAttempts bounds the repeats of a kubeadm that gave up on its own test Job.
const healthCheckAttempts = 6

// runPatiently repeats kubeadm when its only complaint is that its test Job took over 15 s,
// as a slow image pull or a busy node makes it. It has changed nothing by then.
func runPatiently(ctx context.Context, n *actions.Node, report wait.Reporter, command host.Command) error {
	for attempt := 1; ; attempt++ {
		err := n.Host.Detach(ctx, report, command)
		if !host.Failed(err) || attempt == healthCheckAttempts || !onlyTheTestJobWasSlow(err.Error()) {
			return err
		}
		report.Note("kubeadm's test Job did not end in time, and nothing has changed; running kubeadm again")
	}
}

func onlyTheTestJobWasSlow(output string) bool {
	return strings.Count(output, "[ERROR ") == 1 && strings.Contains(output, "[ERROR CreateJob]") && strings.Contains(output, "did not complete")
}
