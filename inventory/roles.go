package inventory

import (
	"regexp"
	"strings"
)

// Roles is what a host does in the cluster, as far as the inventory says.
type Roles struct {
	ControlPlane bool
	Etcd         bool
	Worker       bool // runs a kubelet and is not a control plane
	Infra        bool // a node set aside for routers, registries and the like
	LoadBalancer bool
	Storage      bool
	Bastion      bool
}

// IsNode reports whether the host runs a kubelet.
func (r Roles) IsNode() bool { return r.ControlPlane || r.Worker }

// String is a short list such as "control-plane,etcd", or "-" for no role.
func (r Roles) String() string {
	var names []string
	add := func(has bool, name string) {
		if has {
			names = append(names, name)
		}
	}
	add(r.ControlPlane, "control-plane")
	add(r.Etcd, "etcd")
	add(r.Worker && !r.Infra, "worker")
	add(r.Infra, "infra")
	add(r.LoadBalancer, "lb")
	add(r.Storage, "storage")
	add(r.Bastion, "bastion")
	add(names == nil, "-")
	return strings.Join(names, ",")
}

// Roles derives the host's roles from the group names of openshift-ansible,
// Kubespray and the usual kubeadm playbooks.
func (h *Host) Roles() Roles {
	var r Roles
	for _, name := range h.inherited.groups {
		r.add(name)
	}
	if h.inv.openShift {
		// openshift-ansible knows these exact names and no others.
		r.ControlPlane, r.Worker, r.Etcd = h.InGroup("masters"), h.InGroup("nodes"), h.InGroup("etcd")
		r.Infra = r.Infra || strings.Contains(h.hint("openshift_node_group_name"), "infra") ||
			infraLabel.MatchString(h.hint("openshift_node_labels"))
	} else if !r.IsNode() {
		r.add(h.hint("kubernetes_role")) // geerlingguy.kubernetes has no groups of its own
	}
	r.Infra = r.Infra && r.IsNode()
	r.Worker = r.Worker && !r.ControlPlane
	return r
}

var infraLabel = regexp.MustCompile(`region\W+infra|node-role.kubernetes.io/infra\W+[Tt]rue`)

// hint is a variable's text, or "" if it cannot be rendered; whoever needs the variable reports that.
func (h *Host) hint(name string) string {
	value, _ := h.Var(name)
	return value.Text()
}

func (r *Roles) add(group string) {
	switch stem(group) {
	case "master", "control_plane", "controlplane", "control", "cp":
		r.ControlPlane = true
	case "node", "worker", "minion", "calico_rr":
		r.Worker = true
	case "etcd":
		r.Etcd = true
	case "infra":
		r.Infra = true
	case "lb", "loadbalancer", "load_balancer", "haproxy":
		r.LoadBalancer = true
	case "nfs", "glusterfs", "glusterfs_registry":
		r.Storage = true
	case "bastion":
		r.Bastion = true
	}
}

// stem reduces spellings such as "k8s-master-nodes" and "Masters" to "master".
func stem(group string) string {
	name := strings.ReplaceAll(strings.ToLower(group), "-", "_")
	for _, prefix := range []string{"kubernetes", "kubeadm", "kube", "k8s"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name = strings.TrimPrefix(rest, "_")
			break
		}
	}
	if !strings.HasSuffix(name, "fs") {
		name = strings.TrimSuffix(name, "s")
	}
	for _, suffix := range []string{"_node", "_host", "_server"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// namesOpenShift spots openshift-ansible's one required variable. Its older name
// is too common to count without one of OpenShift's values.
func namesOpenShift(v *variable) bool {
	return v.name == "openshift_deployment_type" ||
		v.name == "deployment_type" && (v.text == "origin" || strings.Contains(v.text, "enterprise"))
}
