package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// master makes the steps that restart and prove one master's controllers, which hold the scheduler.
// They are a systemd unit up to 3.9, and a static pod from 3.10.
type master struct {
	*actions.Node
	release version.Version
	unit    actions.Service
	// replaced is the controllers' container before their restart.
	replaced string
}

func (p *Platform) master(n *actions.Node, release version.Version) *master {
	unit := p.service + "-master-controllers"
	if release.Minor() == hops[0].to && !host.ParseUnit(n.Facts.Machine.Answers["controllers"].Text).Active() {
		unit = p.service + "-master" // a single master at 3.6 is one process
	}
	return &master{Node: n, release: release, unit: actions.Service{Host: n.Host, Unit: unit}}
}

func (m *master) restartControllers() plan.Step {
	return plan.Step{
		Step:    event.Step{ID: "controllers", What: "Restart the controllers", Why: "They read the scheduler policy only at their start."},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if _, err := m.Intent(ctx); err != nil {
				return err
			}
			if !bootstraps(m.release) {
				return m.unit.Restart(ctx, report)
			}
			_, status, err := m.controllersPod()
			if err != nil {
				return err
			}
			m.replaced = status.ContainerID
			// Its exit status says nothing about health.
			return m.Host.Detach(ctx, report, host.Command{Name: "controllers", For: "master-restart to end", Script: "/usr/local/bin/master-restart controllers", Timeout: actions.CommandTimeout})
		},
	}
}

// prove asks this master's own API server, as the cluster's address may lead to another.
func (m *master) prove() plan.Step {
	return plan.Step{
		Step: event.Step{
			ID:   "control-plane",
			What: fmt.Sprintf("Prove that this master's API is healthy at %s, and that its controllers stay up for %s", m.release, m.SettleTime()),
			Why:  "The playbook checks neither, and controllers can crash in a loop behind a healthy API.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			api, err := m.API.OnHost(m.Host.Dial, ownAPIAddress(m.Facts.Machine))
			if err != nil {
				return err
			}
			defer api.Close()
			if err := m.checkInstalled(ctx); err != nil {
				return err
			}
			unit, crashes := m.unit.Watch(report), map[string]bool{}
			return unit.Explain(ctx, m.AwaitSteady(ctx, report, "a healthy master", m.SettleTime(), func(ctx context.Context) (string, string, error) {
				var process, missing string
				var err error
				if bootstraps(m.release) {
					process, missing, err = m.observePod(ctx, crashes)
				} else {
					var state host.Unit
					state, missing, err = unit.Observe(ctx)
					process = fmt.Sprint(state.Process)
				}
				return process, cmp.Or(missing, m.ServerLacks(ctx, api, m.release)), err
			}, kube.PodsOnNode(m.Name())))
		},
	}
}

// checkInstalled catches a playbook that exited 0 and left the master at another patch release.
func (m *master) checkInstalled(ctx context.Context) error {
	machine, err := facts.AskMachine(ctx, m.Host, m.Layout, true)
	if err == nil && short(machine.Kubelet.Installed, m.release) {
		return fmt.Errorf("the master has %s installed, and not %s", machine.Kubelet.Installed, m.release)
	}
	return err
}

// controllersPod returns a nil pod while there is none.
func (m *master) controllersPod() (*corev1.Pod, corev1.ContainerStatus, error) {
	pods, err := m.Mirror.Pods(kube.PodsOnNode(m.Name()))
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return kube.Ref(pod) == "kube-system/master-controllers-"+m.Name() })
	if i < 0 || len(pods[i].Status.ContainerStatuses) == 0 {
		return nil, corev1.ContainerStatus{}, err
	}
	return pods[i], pods[i].Status.ContainerStatuses[0], err
}

func (m *master) observePod(ctx context.Context, crashes map[string]bool) (container, missing string, err error) {
	pod, status, err := m.controllersPod()
	if err != nil || pod == nil {
		return "", "the controllers' pod is missing", err
	}
	for _, ended := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
		if ended != nil && ended.ExitCode != 0 && ended.ContainerID != m.replaced && !status.Ready {
			crashes[ended.ContainerID+ended.FinishedAt.String()] = true
		}
	}
	switch {
	case len(crashes) >= actions.CrashLoop:
		log, err := m.API.CrashLog(ctx, pod, 200)
		if err != nil {
			log = "it cannot be read: " + err.Error()
		}
		return "", "", errors.New(pod.Name + " is in a crash loop. Its log says:\n" + host.FatalLine(log))
	case m.replaced != "" && status.ContainerID == m.replaced:
		return "", "the controllers have not restarted yet", nil
	case !kube.PodReady(pod):
		return "", pod.Name + " is " + kube.PodTrouble(pod), nil
	}
	return status.ContainerID, "", nil
}
