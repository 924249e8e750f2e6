package openshift

import (
	"context"
	"slices"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/platform"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// Upgrade has nothing for a master, whose own job only switches its swap off: see Cluster.
func (p *Platform) Upgrade(in *preflight.Input, n *actions.Node) platform.Work {
	h := n.Facts
	if h.Roles.ControlPlane {
		return platform.Work{}
	}
	config := p.Config(n)
	group, _ := groupOf(h) // preflight has reported a variable that cannot be read
	if bootstraps(in.Target) {
		config = syncedConfig(n, group)
	}
	if p.delegates(in, h) {
		return platform.Work{Drained: append(p.delegate(in, n), n.ConfigWait(config)), Alone: true}
	}

	wanted, _ := in.Packages(h)
	install := n.Install("packages", wanted, "The excluder is lifted for the install, and put back as it was.")
	if !bootstraps(in.Target) {
		return platform.Work{Ahead: n.Download(wanted), Drained: []plan.Step{p.stop(n), install, p.configureHostNode(n), n.ConfigWait(config)}}
	}
	// The node starts before the wait for its file, and restarts after it. Waiting first would
	// never end: the sync pod needs the credentials that only a started kubelet can obtain.
	return platform.Work{
		Ahead:     n.Download(wanted),
		InService: []plan.Step{p.pullImages(n, group)},
		Drained: slices.Concat(
			[]plan.Step{p.stop(n), install},
			platform.When(!bootstrapped(h.Machine), p.bootstrap(n, group)),
			platform.When(in.Target.Minor() == v311, prepareFor311(n)),
			[]plan.Step{n.Start("start", "Start "+p.unit(), "It has to run to ask for its certificates, which the sync pod needs."), n.ConfigWait(config)},
		),
	}
}

func (p *Platform) stop(n *actions.Node) plan.Step {
	step := event.Step{ID: "stop", What: "Stop " + p.unit() + " and openvswitch", Why: "Neither may run while its files are replaced."}
	if bootstraps(n.Target) {
		step.What = "Delete the node's network pods, and stop " + p.unit()
		step.Why = "The pods come back at the new version. They take over from the host's own openvswitch, if that still runs."
	}
	startAgain := func(ctx context.Context, report wait.Reporter) error {
		if _, err := n.Host.Change(ctx, report, "if rpm -q openvswitch >/dev/null; then systemctl start openvswitch; fi"); err != nil {
			return err
		}
		return n.Revive().Do(ctx, report)
	}
	return plan.Step{Step: step, Undo: startAgain, Do: func(ctx context.Context, report wait.Reporter) error {
		pods, err := n.API.PodsOn(ctx, n.Name())
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if pod.Namespace == "openshift-sdn" && kube.OwnedByDaemonSet(pod) {
				if err := n.API.DeletePod(ctx, pod); err != nil {
					return err
				}
			}
		}
		_, err = n.Host.Change(ctx, report, "systemctl stop "+host.Quote(p.unit())+"\nif rpm -q openvswitch >/dev/null; then systemctl stop openvswitch; fi")
		return err
	}}
}

// runScript is a step that is one script, safe to repeat.
func runScript(n *actions.Node, step event.Step, script string) plan.Step {
	return plan.Step{Step: step, Commits: true, Do: func(ctx context.Context, report wait.Reporter) error {
		return n.Host.Detach(ctx, report, host.Command{Name: step.ID, For: "the commands to end", Script: "set -e\n" + script, Timeout: actions.CommandTimeout})
	}}
}

func relabel(target version.Version) string {
	script := "if selinuxenabled; then\n  restorecon -RF " + volumesDir + "\n"
	if !target.Before(v39) {
		script += "  setsebool -P container_manage_cgroup on\n"
	}
	return script + "fi\n"
}

func prepareFor311(n *actions.Node) plan.Step {
	return runScript(n, event.Step{
		ID:   "node-files",
		What: "Trust the cluster's CA on the host, and remove the CPU manager's state",
		Why:  "The 3.11 kubelet refuses the state file that 3.10 wrote.",
	}, "mkdir -p /etc/pki/ca-trust/source/anchors\nln -sfn "+nodeDir+"/client-ca.crt /etc/pki/ca-trust/source/anchors/node-client-ca.crt\n"+
		"rm -f "+volumesDir+"/cpu_manager_state\n"+relabel(n.Target))
}

func (p *Platform) Drains(in *preflight.Input, h *facts.Host) bool {
	swapGoes, _ := in.SwapGoes(h)
	return !h.Roles.ControlPlane || (needsPlaybook(in) && hopTo(in.Target).drainsMasters) || (swapGoes && !h.Machine.Swap.Off())
}
