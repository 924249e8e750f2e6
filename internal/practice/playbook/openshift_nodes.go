package playbook

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"nodelift/internal/practice/ansible"
	"nodelift/internal/practice/api"
	"nodelift/internal/practice/openshift"
)

// readyTime stands for the two minutes that a node gets to be Ready.
const readyTime = 3 * time.Second

func (r *run) upgradeNodes() {
	workers := r.workers()
	masters := r.initialize(workers...)
	r.Check("Verify masters are already upgraded", masters, func(host string) error {
		if installed := r.Node(host).Installed(r.ServiceType); installed != r.target.Version {
			return fmt.Errorf("master running %s must be upgraded to %s before node upgrade can be run", installed, r.target.Version)
		}
		return nil
	})
	r.Check("Retrieve list of openshift nodes matching upgrade label", masters[:min(1, len(masters))], func(host string) (err error) {
		workers, err = r.labelled(workers, r.Variables(host)["openshift_upgrade_nodes_label"])
		return err
	})
	r.Play("Prepull images and rpms before doing rolling restart")
	r.download(workers, r.target, false)
	for _, host := range workers {
		r.Play("Drain and upgrade nodes")
		r.drained(host, r.target, func() {
			r.hook(host, "openshift_node_upgrade_pre_hook")
			r.upgradeNode(host, r.target)
			r.hook(host, "openshift_node_upgrade_hook")
		}, "openshift_node_upgrade_pre_drain_hook")
		r.hook(host, "openshift_node_upgrade_post_hook")
	}
	r.restoreExcluders(workers)
}

func (r *run) workers() []string {
	masters := r.Hosts("masters")
	return slices.DeleteFunc(r.Limited("nodes"), func(host string) bool { return slices.Contains(masters, host) })
}

// labelled has the fault of releases before 3.11: Nodes that map to no host select every host.
func (r *run) labelled(workers []string, label string) ([]string, error) {
	selector, err := labels.Parse(label)
	if err != nil {
		return nil, err
	}
	matching := map[string]bool{}
	for _, node := range r.Store.Nodes.List() {
		if selector.Matches(labels.Set(node.Labels)) {
			matching[node.Name] = true
		}
	}
	mapped := slices.ContainsFunc(r.Hosts("nodes"), func(host string) bool { return matching[host] })
	if len(matching) == 0 || !mapped && r.target.Number >= 11 {
		return nil, errors.New("openshift_upgrade_nodes_label was specified but no nodes matched")
	}
	return slices.DeleteFunc(workers, func(host string) bool { return mapped && !matching[host] }), nil
}

func (r *run) setUnschedulable(n *openshift.Node, unschedulable bool) (was bool) {
	r.World.Changef("playbook", "oc adm manage-node %s --schedulable=%t", n.Name, !unschedulable)
	r.Store.Nodes.Edit("", n.Name, func(node *corev1.Node) { was, node.Spec.Unschedulable = node.Spec.Unschedulable, unschedulable })
	return was
}

// drained does work between a forced drain and an uncordon. From 3.9 that lifts an operator's cordon too.
func (r *run) drained(host string, release openshift.Release, work func(), preDrainHook string) {
	var wasCordoned bool
	r.on(host, "Mark node unschedulable", func(n *openshift.Node) error {
		wasCordoned = r.setUnschedulable(n, true)
		return nil
	})
	r.hook(host, preDrainHook)
	r.on(host, "Drain Node for Kubelet upgrade", r.drain)
	work()
	r.on(host, "Set node schedulability", func(n *openshift.Node) error {
		if release.Number >= 9 {
			wasCordoned = !r.Variables(host).Bool("openshift_schedulable", true)
		}
		r.setUnschedulable(n, wasCordoned)
		return nil
	})
}

func (r *run) drain(n *openshift.Node) error {
	r.World.Changef("playbook", "oc adm drain %s --force --delete-local-data --ignore-daemonsets", n.Name)
	return evictAll(r.Process.Context, r.Store, n.Name)
}

func (r *run) upgradeNode(host string, release openshift.Release) {
	variables := r.Variables(host)
	r.on(host, "openshift_node : Stop node and openvswitch services", func(n *openshift.Node) error {
		return r.sh(host, "systemctl stop %s\nif rpm -q openvswitch; then systemctl stop openvswitch; fi", n.Service())
	})
	r.on(host, "openshift_node : Install the node packages", func(*openshift.Node) error { return r.yum(host, release, false, "") })
	if !release.Bootstraps() && variables.Bool("openshift_disable_swap", true) {
		r.on(host, "openshift_node : Disable swap", r.disableSwap)
	}
	r.on(host, "openshift_node : Update the node's files", func(n *openshift.Node) error {
		if release.Bootstraps() && !n.Converted() {
			if err := n.Convert(variables["openshift_kubelet_name_override"]); err != nil {
				return err
			}
		}
		return n.WriteNodeService(release, variables["openshift_node_group_name"])
	})
	r.on(host, "openshift_node : Start services", func(n *openshift.Node) error {
		network := "systemctl start openvswitch"
		if release.Bootstraps() {
			network = "if rpm -q openvswitch && [ ! -e /run/ostree-booted ]; then yum remove -y openvswitch; fi"
		}
		return r.sh(host, "%s\nsystemctl daemon-reload\nsystemctl start --no-block %s", network, n.Service())
	})
	if release.Bootstraps() {
		r.on(host, "openshift_node : Approve the node, and wait for node-config.yaml", func(n *openshift.Node) error {
			return await(r.Process.Context, "the node's certificates and configuration", func() bool {
				n.ApproveRequests()
				return n.Synced()
			})
		})
	}
	r.awaitReady(host)
}

// mentionsSwap is as careless as the original: any line with the word in it.
var mentionsSwap = regexp.MustCompile(`(?m)^[^#\n].*swap.*$`)

func (r *run) disableSwap(n *openshift.Node) error {
	const fstab = "/etc/fstab"
	if err := n.Files.WriteFile(fstab, mentionsSwap.ReplaceAllString(n.Files.Text(fstab), "#$0"), 0o644); err != nil || len(n.Swaps()) == 0 {
		return err
	}
	return r.sh(n.Name, "swapoff --all")
}

// awaitReady sees no stale Ready, which the real tasks before it take long enough to outlast. It does not say why it fails.
func (r *run) awaitReady(host string) {
	r.Check("openshift_node : Wait for node to be ready", []string{host}, func(string) error {
		began := time.Now()
		err := await(r.Process.Context, "Ready", func() bool {
			node, err := r.Store.Nodes.Get("", host)
			return r.KubeletUp(host) || time.Since(began) > readyTime && (err != nil || api.ReadyCondition(node).Status != corev1.ConditionTrue)
		})
		if err != nil || time.Since(began) > readyTime && !r.KubeletUp(host) {
			return ansible.ErrNoMessage
		}
		return nil
	})
}
