package openshift

import (
	"context"
	"path"
	"slices"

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
	playbookStep      = "playbook"
	nodeGroupPlaybook = "playbooks/openshift-master/openshift_node_group.yml"
)

// createsGroups reports whether this run makes the node groups' ConfigMaps. A patch update
// must not: changing one that nodes already follow restarts all their kubelets undrained.
func createsGroups(in *preflight.Input) bool {
	return in.Target.Minor() == v310 && controlPlaneVersion(in).Before(v310)
}

func controlPlanePlaybooks(in *preflight.Input) []string {
	playbooks := []string{hopTo(in.Target).playbook("upgrade_control_plane")}
	if createsGroups(in) {
		return append([]string{nodeGroupPlaybook}, playbooks...)
	}
	return playbooks
}

// Cluster puts the vendor's playbook between nodelift's preparation and nodelift's proof.
func (p *Platform) Cluster(in *preflight.Input, node func(*facts.Host) *actions.Node) platform.ClusterWork {
	masters := slices.DeleteFunc(in.ControlPlane(), func(h *facts.Host) bool { return !h.Selected })
	switch {
	case in.Fixes(preflight.SchedulerCheck):
		return platform.ClusterWork{After: []plan.Phase{p.mendPolicies(in, masters, node)}}
	case in.Operation != preflight.Upgrade || !slices.ContainsFunc(in.Hosts, in.HasWork):
		return platform.ClusterWork{}
	case !needsPlaybook(in):
		return platform.ClusterWork{After: p.verifyMasters(in, masters, node), Notes: p.notes(in)}
	}

	first := node(masters[0])
	backup := plan.Phase{Name: "Back up etcd", Limit: 1}
	transit := plan.Phase{Name: "Prepare the scheduler policy", Limit: 1}
	vendor := plan.Phase{Name: "The vendor's playbook", Limit: 1}
	finish := plan.Phase{Name: "Finish the masters", Limit: 1}
	backup.Add(&plan.Job{Host: first.Facts.Name, Steps: platform.When(!playbookBegun(first.Facts), first.EtcdSnapshot())})
	vendor.Add(&plan.Job{Host: first.Facts.Name, Steps: p.playbookSteps(in, first, node)})
	for _, h := range masters {
		releases := p.schedulerPath(in, h)
		takeOut := func(f policyFile) policyFile { return f.readyFor(releases) }
		shown := takeOut(readPolicy(h))
		transit.Add(&plan.Job{Host: h.Name, Steps: platform.When(shown.changes(),
			editPolicy(node(h), "Take out of "+shown.path+" what a version on the path would refuse",
				"The controllers of "+join(releases, ", ")+" each load it, and exit on a name that they do not know.", shown, takeOut))})
		finish.Add(&plan.Job{Host: h.Name, Steps: p.finishMaster(in, node(h), shown)})
	}
	return platform.ClusterWork{Before: []plan.Phase{backup}, After: []plan.Phase{transit, vendor, finish}, Notes: p.notes(in)}
}

// finishMaster starts from the policy as the steps before it will have left it.
func (p *Platform) finishMaster(in *preflight.Input, n *actions.Node, policy policyFile) []plan.Step {
	settle := func(f policyFile) policyFile { return f.settled(in.Target) }
	policy.before = policy.after
	m := p.master(n, in.Target)
	return append(
		platform.When(policy.path != "", editPolicy(n, "Write the final "+policy.path, "What was taken out goes back in its place, under the name that "+in.Target.Minor().String()+" knows.", settle(policy), settle)),
		m.restartControllers(), m.prove(), n.Ready(), n.Close(),
	)
}

// verifyMasters is for masters whose playbook has run, perhaps by hand. Only one that is unfinished is changed.
func (p *Platform) verifyMasters(in *preflight.Input, masters []*facts.Host, node func(*facts.Host) *actions.Node) []plan.Phase {
	finish, verify := plan.Phase{Name: "Finish the masters", Limit: 1}, plan.Phase{Name: "Verify the masters"}
	for _, h := range masters {
		if in.HasWork(h) {
			finish.Add(&plan.Job{Host: h.Name, Steps: p.finishMaster(in, node(h), readPolicy(h))})
		} else {
			verify.Add(&plan.Job{Host: h.Name, Steps: []plan.Step{p.master(node(h), in.Target).prove()}, ReadOnly: true})
		}
	}
	return []plan.Phase{finish, verify}
}

func (p *Platform) mendPolicies(in *preflight.Input, masters []*facts.Host, node func(*facts.Host) *actions.Node) plan.Phase {
	phase := plan.Phase{Name: "Scheduler policy", Limit: 1}
	for _, h := range masters {
		mend := p.mendPolicy(in, h)
		shown, n := mend(readPolicy(h)), node(h)
		m := p.master(n, in.Version(h))
		phase.Add(&plan.Job{Host: h.Name, Steps: platform.When(shown.changes(),
			editPolicy(n, "Correct "+shown.path, "The controllers exit on a name that they do not know. What only the target knows is put in by the upgrade.", shown, mend),
			m.restartControllers(), m.prove(), n.Close())})
	}
	return phase
}

func (p *Platform) playbookSteps(in *preflight.Input, first *actions.Node, node func(*facts.Host) *actions.Node) []plan.Step {
	where := " on " + first.Playbooks.Where()
	main := hopTo(in.Target).playbook("upgrade_control_plane")
	return append(platform.When(createsGroups(in) && !playbookBegun(first.Facts), first.Once(plan.Step{
		Step: event.Step{ID: "node-groups", What: "Run the vendor's " + path.Base(nodeGroupPlaybook) + where, Why: "The upgrade to 3.10 needs each node group's ConfigMap."},
		Do: func(ctx context.Context, report wait.Reporter) error {
			return first.RunPlaybook(ctx, report, "node-groups", playbook.Play{Path: nodeGroupPlaybook})
		},
	})), plan.Step{
		Step: event.Step{
			ID:   playbookStep,
			What: "Run the vendor's " + path.Base(main) + where,
			Why:  "The control plane takes hundreds of tasks particular to each version. It runs with no terminal and an empty fact cache.",
		},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := p.beforePlaybook(ctx, report, in, first, node); err != nil {
				return err
			}
			return first.RunPlaybook(ctx, report, playbookStep, playbook.Play{Path: main})
		},
	}, restoreCordons(first))
}

// beforePlaybook checks etcd's quorum afresh, applies the operator's consents to the playbook's
// forced drains, and records the cordons that it would lift.
func (p *Platform) beforePlaybook(ctx context.Context, report wait.Reporter, in *preflight.Input, first *actions.Node, node func(*facts.Host) *actions.Node) error {
	intent, err := first.Intent(ctx)
	if err != nil || intent.HasBegun(playbookStep) {
		return err
	}
	var masters []*actions.Node
	for _, h := range in.ControlPlane() {
		masters = append(masters, node(h))
	}
	cordoned, err := first.ClearForPlaybook(ctx, report, masters, hopTo(in.Target).drainsMasters)
	if err != nil {
		return err
	}
	if opensMasters(in) {
		cordoned = cordoned[:0]
	}
	return first.Record(ctx, func(intent *host.Intent) { intent.Cordoned = cordoned })
}

// opensMasters is true for the hop to 3.9. Masters were cordoned by the installer until then, and now run the web console.
func opensMasters(in *preflight.Input) bool {
	return in.Target.Minor() == v39 && controlPlaneVersion(in).Before(v39)
}

func restoreCordons(first *actions.Node) plan.Step {
	return plan.Step{
		Step: event.Step{ID: "cordons", What: "Put back the masters' cordons that the playbook lifted", Why: "A node that was cordoned stays cordoned."},
		Do: func(ctx context.Context, _ wait.Reporter) error {
			intent, err := first.Intent(ctx)
			for i := 0; err == nil && i < len(intent.Cordoned); i++ {
				err = first.API.EnsureCordon(ctx, intent.Cordoned[i], true)
			}
			return err
		},
	}
}

func (p *Platform) notes(in *preflight.Input) []string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	target, vendor := hopTo(in.Target), needsPlaybook(in)
	note(vendor && target.drainsMasters, "The playbook drains each master by force, and restarts and uncordons it on its own. Your consents to losses apply to that too.")
	note(vendor && !target.drainsMasters, "The playbook restarts each master's node service without a drain.")
	note(vendor && target.restartsAllNodes, "The playbook also restarts the node service on every other node, one at a time, without a drain.")
	note(vendor && opensMasters(in), "From 3.9 the masters run pods, so the playbook's uncordon of them stands. openshift_schedulable=false prevents that.")
	note(vendor && len(in.ControlPlane()) == 1, "There is one master, so the API is away at times.")
	note(slices.ContainsFunc(in.Hosts, func(h *facts.Host) bool { return in.HasWork(h) && !h.Roles.ControlPlane && !p.delegates(in, h) }),
		"On the workers that nodelift upgrades itself, dnsmasq, firewall, journald and tuned settings and registry logins are left as they are.")
	return notes
}
