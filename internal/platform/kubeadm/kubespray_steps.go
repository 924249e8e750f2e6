package kubeadm

import (
	"context"
	"slices"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/platform"
	"nodelift/internal/playbook"
	"nodelift/internal/preflight"
	"nodelift/internal/wait"
)

const (
	kubesprayUpgrade  = "upgrade-cluster.yml"
	kubesprayFacts    = "playbooks/facts.yml"
	controlPlaneGroup = "kube_control_plane"
	etcdGroup         = "etcd"
	playbookStep      = "playbook"
)

// kubesprayPlay overrides the settings that would bypass a budget, lift a cordon or take two nodes at once.
func kubesprayPlay(in *preflight.Input, n *actions.Node, limit ...string) playbook.Play {
	return playbook.Play{
		Path: kubesprayUpgrade, Limit: limit, Become: true,
		Facts: &playbook.SharedFacts{Playbook: kubesprayFacts, Key: n.BackupName},
		Variables: map[string]any{
			"kube_version": installable(in.Playbooks)[in.Target], "serial": 1,
			"upgrade_node_always_cordon": false, "drain_fallback_enabled": false, "upgrade_node_fail_if_drain_fails": true,
		},
	}
}

// Upgrade is for workers. The playbook neither drains nor uncordons a node that it finds cordoned.
func (k kubespray) Upgrade(in *preflight.Input, n *actions.Node) platform.Work {
	if n.Facts.Roles.ControlPlane {
		return platform.Work{}
	}
	run := n.Once(plan.Step{
		Step: event.Step{
			ID: playbookStep, What: "Run Kubespray's " + kubesprayUpgrade + " for this host alone, on " + n.Playbooks.Where(),
			Why: "The host's programs and files belong to Kubespray, whose next run would undo anything else.",
		},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			return n.RunPlaybook(ctx, report, playbookStep, kubesprayPlay(in, n, n.Facts.Name))
		},
	})
	// Playbooks run one at a time, so a second node would only wait under its cordon.
	return platform.Work{Drained: []plan.Step{run, n.ConfigWait(k.Config(n))}, Alone: true}
}

// Cluster gives the playbook the control plane and etcd together, which is the only part of them that Kubespray supports.
func (kubespray) Cluster(in *preflight.Input, node func(*facts.Host) *actions.Node) platform.ClusterWork {
	if len(mastersWithWork(in)) == 0 {
		return platform.ClusterWork{Notes: downtimeNotes(in)}
	}
	masters := in.ControlPlane()
	first := node(masters[0])
	vendor, prove := plan.Phase{Name: "Kubespray's playbook", Limit: 1}, plan.Phase{Name: "Prove the control plane", Limit: 1}
	vendor.Add(&plan.Job{Host: first.Facts.Name, Steps: append(
		platform.When(!first.Facts.Machine.Intent.HasBegun(playbookStep), first.EtcdSnapshot()),
		controlPlanePlaybook(in, first, node), liftCordons(first, inControlPlanePlay(in)))})
	for _, h := range masters {
		n := node(h)
		prove.Add(&plan.Job{Host: h.Name, Steps: []plan.Step{n.Ready(), n.ControlPlane(), n.Close()}})
	}
	return platform.ClusterWork{
		After: []plan.Phase{vendor, prove},
		Notes: append(downtimeNotes(in),
			"The playbook upgrades etcd, then drains each control-plane host by force, and restarts and uncordons it on its own. Your consents to losses apply to that too.",
			"It also upgrades the network plugin, the container runtime and the add-ons to its own versions."),
	}
}

// inControlPlanePlay returns the nodes that the first play drains: a worker that is an etcd member is one of them.
func inControlPlanePlay(in *preflight.Input) []*facts.Host {
	return slices.DeleteFunc(in.SelectedNodes(), func(h *facts.Host) bool { return !h.Roles.ControlPlane && !h.InGroup(etcdGroup) })
}

func controlPlanePlaybook(in *preflight.Input, first *actions.Node, node func(*facts.Host) *actions.Node) plan.Step {
	limit := []string{etcdGroup}
	for _, h := range in.ControlPlane() {
		limit = append(limit, h.Name)
	}
	return plan.Step{
		Step: event.Step{
			ID: playbookStep, What: "Run Kubespray's " + kubesprayUpgrade + " for " + strings.Join(limit, ", ") + ", on " + first.Playbooks.Where(),
			Why: "The control plane's programs and files belong to Kubespray. It runs with no terminal and fresh facts.",
		},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := beforePlaybook(ctx, report, in, first, node); err != nil {
				return err
			}
			return first.RunPlaybook(ctx, report, playbookStep, kubesprayPlay(in, first, limit...))
		},
	}
}

// beforePlaybook checks etcd's quorum afresh, applies the operator's consents to the forced drains, and records the operator's cordons.
func beforePlaybook(ctx context.Context, report wait.Reporter, in *preflight.Input, first *actions.Node, node func(*facts.Host) *actions.Node) error {
	intent, err := first.Intent(ctx)
	if err != nil || intent.Cordoned != nil {
		return err
	}
	var drained []*actions.Node
	for _, h := range inControlPlanePlay(in) {
		drained = append(drained, node(h))
	}
	cordoned, err := first.ClearForPlaybook(ctx, report, drained, true)
	if err != nil {
		return err
	}
	return first.Record(ctx, func(intent *host.Intent) { intent.Cordoned = cordoned })
}

// liftCordons is for a playbook that failed once: its next run takes the cordon that it left for the operator's.
func liftCordons(first *actions.Node, drained []*facts.Host) plan.Step {
	return plan.Step{
		Step: event.Step{ID: "cordons", What: "Lift any cordon that the playbook left on the control plane", Why: "Only a node that you had cordoned stays cordoned."},
		Do: func(ctx context.Context, _ wait.Reporter) error {
			intent, err := first.Intent(ctx)
			for i := 0; err == nil && i < len(drained); i++ {
				name := drained[i].Node.Name
				err = first.API.EnsureCordon(ctx, name, slices.Contains(intent.Cordoned, name))
			}
			return err
		},
	}
}
