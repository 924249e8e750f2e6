package openshift

import (
	"context"
	"slices"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/platform"
	"nodelift/internal/preflight"
	"nodelift/internal/wait"
)

// Upgrade starts the node before it waits for the file, and restarts it after. Waiting first would
// never end: the sync pod needs the credentials that only a started kubelet can obtain.
func (p *Platform) Upgrade(in *preflight.Input, n *actions.Node) platform.Work {
	wanted, _ := in.Packages(n.Facts)
	group, _ := groupOf(n.Facts) // preflight has reported a variable that cannot be read
	converts := !bootstrapped(n.Facts.Machine)
	return platform.Work{Drained: slices.Concat(
		platform.When(converts, p.stop(n)),
		[]plan.Step{n.Install("packages", wanted, "The excluder is lifted for the install, and put back as it was.")},
		platform.When(converts, p.bootstrap(n, group)),
		[]plan.Step{
			n.Start("start", "Start "+p.unit()+" on its bootstrap configuration", "It has to run to ask for its certificates, which the sync pod needs."),
			n.ConfigWait(syncedConfig(n, group)),
		},
	)}
}

func (p *Platform) stop(n *actions.Node) plan.Step {
	return plan.Step{
		Step: event.Step{
			ID:   "stop",
			What: "Delete the node's network pods, and stop " + p.unit() + " and openvswitch",
			Why:  "The pods come back at the new version and take over from the host's Open vSwitch.",
		},
		Commits: true,
		Do: func(ctx context.Context, _ wait.Reporter) error {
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
			return n.Host.Do(ctx, "systemctl stop "+host.Quote(p.unit())+"\nif rpm -q openvswitch >/dev/null; then systemctl stop openvswitch; fi")
		},
	}
}

func (p *Platform) Notes(*preflight.Input, []*actions.Node) []string {
	return []string{"The hosts' dnsmasq, firewall, journald and tuned settings, and their registry logins, are left as they are."}
}
