package openshift

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/plan"
	"nodelift/internal/playbook"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// foreignSettings are the inventory switches that call for a procedure other than nodelift's own.
var foreignSettings = []string{
	"containerized", "openshift_use_system_containers", "openshift_use_node_system_container", "openshift_use_crio",
	"openshift_use_flannel", "openshift_use_nuage", "openshift_use_contiv", "openshift_use_calico", "openshift_use_kuryr", "openshift_use_nsx",
}

var nodeHooks = []string{
	"openshift_node_upgrade_pre_drain_hook", "openshift_node_upgrade_pre_hook", "openshift_node_upgrade_hook", "openshift_node_upgrade_post_hook",
}

// whyDelegated says why the vendor's playbook upgrades a worker, or returns "" for one that nodelift upgrades itself.
func (p *Platform) whyDelegated(in *preflight.Input, h *facts.Host) string {
	for _, name := range foreignSettings {
		if value, on := switched(h.Host, name, true); on {
			return fmt.Sprintf("%s is set (%s).", name, value.Origin())
		}
	}
	if value, off := switched(h.Host, "openshift_use_openshift_sdn", false); off {
		return fmt.Sprintf("It has another network (%s).", value.Origin())
	}
	for _, name := range nodeHooks {
		if slices.Contains(h.VarNames(), name) {
			return name + " is an Ansible task file, which only Ansible can run."
		}
	}
	m := h.Machine
	switch docker, oldest, tooOld := dockerFor(in.Target, m); {
	case in.DelegateWorkers:
		return "--delegate-workers is set."
	case m.Answers["atomic"].OK:
		return "It is an Atomic Host."
	case m.Installed[p.unit()] == "":
		return "It runs its node service in a container."
	case h.InGroup("glusterfs") || h.InGroup("glusterfs_registry"):
		return "It serves GlusterFS, whose healing the playbook waits for."
	case tooOld:
		return fmt.Sprintf("Its docker %s has to be upgraded to %s.", docker, oldest)
	}
	return ""
}

func (p *Platform) Procedure(in *preflight.Input, h *facts.Host) finding.Finding {
	why := p.whyDelegated(in, h)
	switch {
	case in.Operation != preflight.Upgrade:
	case h.Roles.ControlPlane && needsPlaybook(in):
		return finding.Finding{Summary: " by the vendor's playbook", Evidence: "The control plane is always the playbook's. It also runs the inventory's master hooks."}
	case h.Roles.ControlPlane || why == "":
	case h.Node.Labels[corev1.LabelHostname] == "":
		return preflight.Blocker("the vendor's playbook has to upgrade this host, and its Node has no %s label to select it by", corev1.LabelHostname).WithEvidence(why)
	default:
		return finding.Finding{Summary: " by the vendor's playbook", Evidence: why}
	}
	return finding.Finding{}
}

func (p *Platform) delegates(in *preflight.Input, h *facts.Host) bool {
	return !h.Roles.ControlPlane && in.HasWork(h) && p.whyDelegated(in, h) != ""
}

func (p *Platform) PlaybookNeed(in *preflight.Input) *playbook.Need {
	target := hopTo(in.Target)
	var playbooks []string
	if needsPlaybook(in) {
		playbooks = controlPlanePlaybooks(in)
	}
	if slices.ContainsFunc(in.Hosts, func(h *facts.Host) bool { return p.delegates(in, h) }) {
		playbooks = append(playbooks, target.playbook("upgrade_nodes"))
	}
	if len(playbooks) == 0 {
		return nil
	}
	need := &playbook.Need{
		Playbooks:     playbooks,
		VersionProbe:  "grep '^Version:' openshift-ansible.spec || rpm -q --qf '%{VERSION}' openshift-ansible",
		Release:       target.to,
		OldestAnsible: version.Of(target.oldestAnsible),
		AnsibleLimit:  version.Of(target.ansibleLimit),
		Groups:        map[string][]string{"masters": nil, "nodes": nil},
	}
	for group := range need.Groups {
		for _, h := range p.hosts {
			if h.InGroup(group) {
				need.Groups[group] = append(need.Groups[group], h.Name)
			}
		}
	}
	return need
}

// delegate runs the vendor's node playbook on one worker, inside nodelift's drain and before its proof.
func (p *Platform) delegate(in *preflight.Input, n *actions.Node) []plan.Step {
	h := n.Facts
	play := playbook.Play{
		Path: hopTo(in.Target).playbook("upgrade_nodes"),
		Variables: map[string]any{
			"openshift_upgrade_nodes_label": corev1.LabelHostname + "=" + h.Node.Labels[corev1.LabelHostname],
			"openshift_schedulable":         false,
		},
		// The label alone is not safe: when it maps to no inventory host, releases before 3.11 upgrade every node.
		Limit: []string{h.Name, "masters", "etcd", "localhost"},
	}
	again := n.Cordon()
	again.Step = event.Step{ID: "cordon-again", What: "Cordon the node again, if the playbook has opened it", Why: "The playbook uncordons without proof."}
	return []plan.Step{n.Once(plan.Step{
		Step:    event.Step{ID: playbookStep, What: "Run the vendor's upgrade_nodes.yml for this host alone, on " + n.Playbooks.Where(), Why: p.whyDelegated(in, h)},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			return n.RunPlaybook(ctx, report, playbookStep, play)
		},
	}), again}
}

func (p *Platform) byPlaybook(in *preflight.Input, h *facts.Host) bool {
	return in.Operation == preflight.Upgrade && in.HasWork(h) && ((h.Roles.ControlPlane && needsPlaybook(in)) || p.delegates(in, h))
}
