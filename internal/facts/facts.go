// Package facts describes the hosts and the cluster as they are right now. Nothing is cached between runs.
package facts

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/etcd"
	"nodelift/internal/forecast"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/packages"
	"nodelift/internal/playbook"
	"nodelift/internal/version"
	"nodelift/inventory"
)

// Layout says where a platform keeps things, and how to read them.
type Layout struct {
	// Unit is the service that runs the kubelet.
	Unit            string
	KubeletRoot     string
	AdminKubeconfig string
	// Managers are the package managers that a host may have.
	Managers     []packages.Manager
	PackageNames []string
	// Probes are asked of every node, on top of the common ones.
	Probes     host.Probes
	ConfigMaps []kube.ConfigMapKey
	// ApprovesCertificates is true where nodes need their certificate requests approved.
	ApprovesCertificates bool
	// FollowUp, if set, returns probes that depend on the first answers, such as of a file whose path they give.
	FollowUp func(*Machine) host.Probes
	// Certificates lists the files that a restart of the host's kubelet and control plane loads.
	Certificates func(*Host) []CertificateFile
	// Etcd is a control-plane host's way to etcd, and OwnAPI the address of its own API server, both seen from that host.
	Etcd   func(*Machine) etcd.Files
	OwnAPI func(*Machine) string
	// ImageProbe succeeds if the host has the image or can get it. Otherwise it prints the registry's reply.
	ImageProbe func(image string) string
	// ReadKubelet interprets a machine's answers.
	ReadKubelet func(*Machine) Kubelet
	// Release turns a Kubernetes version into the platform's own.
	Release func(kubernetes version.Version) version.Version
	// Kubernetes is the reverse.
	Kubernetes func(release version.Version) version.Version
}

// Cluster is everything known. Parts that have not arrived, or could not be had, are nil.
type Cluster struct {
	Layout Layout
	// Hosts are those selected, and the control plane whether selected or not, in inventory order.
	Hosts  []*Host
	API    *API
	APIErr error
	// Etcd and EtcdErr are both nil when no control-plane host can be read.
	Etcd    *etcd.Health
	EtcdErr error
	// Strangers are the Nodes that no host of the inventory stands for.
	Strangers []string
	// Playbooks is gathered only if the run needs any.
	Playbooks *playbook.Facts

	// controlPlane is that of the first controlPlaneOf hosts. Checks ask for it once a host.
	controlPlane   []*Host
	controlPlaneOf int
}

// Host is one inventory host.
type Host struct {
	*inventory.Host
	Roles    inventory.Roles
	Selected bool
	// Address is the one that the inventory gives for connecting.
	Address string

	Machine *Machine
	// Err is why there is no Machine.
	Err      error
	Endpoint string
	Warnings []string

	// These come in later rounds. Server is a control-plane host's.
	Details   *Details
	Server    *Server
	Offers    packages.Offers
	OffersErr error
	Images    []Image

	Node *corev1.Node
	// NodeErr is why no Node was matched.
	NodeErr error
	// Drain is the Node's forecast, once a check has asked for it.
	Drain *forecast.Drain
}

// Answered reports whether the host has been heard from, for better or worse.
func (h *Host) Answered() bool { return h.Machine != nil || h.Err != nil }

// Readable reports whether the host has answered, as root.
func (h *Host) Readable() bool { return h.Machine != nil && h.Machine.Root }

// Mark returns the mark that an unfinished run left on the host's Node, if any.
func (h *Host) Mark() *Mark {
	if h.Node == nil {
		return nil
	}
	return MarkOf(h.Node)
}

// Unfinished returns the operation and target of a run that began on the host and did not finish it.
func (h *Host) Unfinished() (operation string, target version.Version, found bool) {
	if mark := h.Mark(); mark != nil {
		return mark.Operation, version.Of(mark.Target), true
	}
	if h.Machine != nil && h.Machine.Intent != nil {
		return h.Machine.Intent.Operation, version.Of(h.Machine.Intent.Target), true
	}
	return "", version.Version{}, false
}

// Running returns the release of the kubelet that last reported on the Node.
func (l Layout) Running(node *corev1.Node) version.Version {
	if node == nil {
		return version.Version{}
	}
	return l.Release(version.Of(node.Status.NodeInfo.KubeletVersion))
}

// ControlPlane returns the control-plane hosts.
func (c *Cluster) ControlPlane() []*Host {
	if c.controlPlaneOf != len(c.Hosts) {
		c.controlPlane, c.controlPlaneOf = c.hostsWhere(func(h *Host) bool { return h.Roles.ControlPlane }), len(c.Hosts)
	}
	return slices.Clone(c.controlPlane)
}

// SelectedNodes returns the selected hosts that run a kubelet and have answered.
func (c *Cluster) SelectedNodes() []*Host {
	return c.hostsWhere(func(h *Host) bool { return h.Selected && h.Roles.IsNode() && h.Machine != nil })
}

func (c *Cluster) hostsWhere(keep func(*Host) bool) []*Host {
	return slices.DeleteFunc(slices.Clone(c.Hosts), func(h *Host) bool { return !keep(h) })
}

// Oldest returns the oldest release that a selected node runs.
func (c *Cluster) Oldest() version.Version {
	var oldest version.Version
	for _, h := range c.SelectedNodes() {
		oldest = version.Older(oldest, c.Version(h))
	}
	return oldest
}

// Version returns the older of what a host runs and what it has installed, as exactly as that is known.
func (c *Cluster) Version(h *Host) version.Version {
	running := c.Layout.Running(h.Node)
	if h.Machine == nil {
		return running
	}
	if installed := h.Machine.Kubelet.Installed; running.Covers(installed) {
		return installed
	}
	return version.Older(running, h.Machine.Kubelet.Installed)
}

// ControlPlaneSelected reports whether there is a control plane, and all of it is selected.
func (c *Cluster) ControlPlaneSelected() bool {
	masters := c.ControlPlane()
	return len(masters) > 0 && !slices.ContainsFunc(masters, func(h *Host) bool { return !h.Selected })
}

// UnfinishedTarget returns the target of an upgrade that left a host half done.
func (c *Cluster) UnfinishedTarget() version.Version {
	for _, h := range c.Hosts {
		if _, target, found := h.Unfinished(); found && !target.IsZero() {
			return target
		}
	}
	return version.Version{}
}

// Leaving returns the pods that a drain of the host would evict.
func (c *Cluster) Leaving(h *Host) []*corev1.Pod { return drain.Leaving(c.API.PodsOn[h.Node.Name]) }

func merged(sets ...host.Probes) host.Probes {
	all := host.Probes{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}
