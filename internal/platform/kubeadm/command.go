package kubeadm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

const (
	kubeadmStep = "kubeadm-upgrade"
	// applyCommand is the name in the intent record that tells a later run where apply was begun.
	applyCommand = "kubeadm-upgrade-apply"
)

// applier returns the control-plane host that runs kubeadm upgrade apply, or nil once that is done.
// A host that an earlier run left cordoned goes before all others.
func applier(in *preflight.Input) *facts.Host {
	masters := mastersWithWork(in)
	if i := slices.IndexFunc(masters, func(h *facts.Host) bool { return h.Machine.Intent.HasBegun(applyCommand) }); i >= 0 {
		return masters[i]
	}
	settings, _ := clusterSettings(in) // preflight reports one that cannot be read
	if len(masters) == 0 || !version.Of(settings.Text("kubernetesVersion")).Before(in.Target) {
		return nil
	}
	return masters[max(0, slices.IndexFunc(masters, func(h *facts.Host) bool { return h.Mark() != nil }))]
}

func (p Platform) runKubeadm(n *actions.Node, applies bool) plan.Step {
	name, command, why := kubeadmStep, "kubeadm upgrade node", "It writes the kubelet's configuration for the new version."
	if n.Facts.Roles.ControlPlane {
		why = "It replaces this host's etcd, API server, controller manager and scheduler in turn. Workloads keep running."
	}
	if applies {
		name, command = applyCommand, "kubeadm upgrade apply --yes v"+n.Target.String()
	}
	if p.Patches != "" {
		command += " --patches " + host.Quote(p.Patches)
	}
	return n.Once(plan.Step{
		Step:    event.Step{ID: kubeadmStep, What: "Run " + command, Why: why},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if !n.HasBegun(name) { // one that is going already may have a member down itself
				if err := n.AwaitPeers(ctx, report); err != nil {
					return err
				}
			}
			if err := errors.Join(n.Keep(ctx, rewritten...), rememberOwnSettings(ctx, n)); err != nil {
				return err
			}
			err := n.Resumable(ctx, name, func(key string) error {
				return runPatiently(ctx, n, report, host.Command{Name: kubeadmStep, For: "kubeadm to end", Script: command, Timeout: actions.CommandTimeout, Key: key})
			})
			if err == nil && p.Patches != "" {
				err = yieldToPatches(ctx, n)
			}
			if err != nil && !host.Failed(err) {
				return err // it may still be running
			}
			return errors.Join(err, restoreOwnSettings(ctx, n))
		},
	})
}

// healthCheckAttempts bounds the repeats of a kubeadm that gave up on its own test Job.
const healthCheckAttempts = 10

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
