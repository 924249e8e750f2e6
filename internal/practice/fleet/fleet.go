// Package fleet is what the nodes of every kind of practice cluster have in common:
// a kubelet's reports, static pods, API servers and etcd members.
package fleet

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

// Fleet is what the hosts of one cluster share.
type Fleet struct {
	World     *sim.World
	Store     *api.Store
	Authority *pki.Authority
	// EtcdAuthority is trusted by etcd alone.
	EtcdAuthority *pki.Authority
	// Masters names the control-plane hosts, and EtcdMembers the hosts of etcd.
	Masters, EtcdMembers []string
	// APIHost is the cluster's own name. It and each master answer on APIPort, as APIIdentity.
	APIHost     string
	APIPort     int
	APIIdentity pki.Identity
	// EtcdFull raises etcd's alarm NOSPACE.
	EtcdFull atomic.Bool

	hosts sync.Map // name → *Host
}

// Watch has the fleet follow the API's objects, and report harm that is done through them.
func (f *Fleet) Watch() {
	f.Store.Pods.OnUpdate(func(old, now *corev1.Pod) {
		if old.Status.Phase == corev1.PodPending && now.Status.Phase == corev1.PodRunning {
			f.Host(now.Spec.NodeName).fillVolumes(now)
		}
	})
	f.Store.Nodes.OnUpdate(func(old, now *corev1.Node) {
		if !old.Spec.Unschedulable || now.Spec.Unschedulable {
			return
		}
		switch k := f.KubeletOf(now.Name); {
		case k == nil:
			f.World.Violationf(now.Name, "put back in service without a working kubelet")
		case k.Provisional:
			f.World.Violationf(now.Name, "put back in service on the bootstrap config, before node-config.yaml arrived")
		}
	})
}

// Host returns a host by name, or nil.
func (f *Fleet) Host(name string) *Host {
	found, _ := f.hosts.Load(name)
	host, _ := found.(*Host)
	return host
}

func (f *Fleet) named(names []string) (hosts []*Host) {
	for _, name := range names {
		if host := f.Host(name); host != nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// KubeletOf returns a node's kubelet if that is in touch with the API, or nil.
func (f *Fleet) KubeletOf(name string) *Kubelet {
	if host := f.Host(name); host != nil {
		if k := host.Kubelet(); k != nil && k.registered.Load() {
			return k
		}
	}
	return nil
}

// KubeletUp reports whether a node has a kubelet that is in touch with the API.
func (f *Fleet) KubeletUp(name string) bool { return f.KubeletOf(name) != nil }

// Healthz returns why the API server cannot reach a node's kubelet, if it cannot.
func (f *Fleet) Healthz(name string) error {
	switch k := f.KubeletOf(name); {
	case k == nil:
		return errors.New("dial tcp " + name + ":10250: getsockopt: connection refused")
	case !k.Serving.Load():
		return errors.New("Get https://" + name + ":10250: remote error: tls: internal error")
	}
	return nil
}

// Log returns what a pod has printed. Only static pods and those in a host's Logs print anything.
func (f *Fleet) Log(pod *corev1.Pod, previous bool) (lines []string) {
	host := f.Host(pod.Spec.NodeName)
	log := host.staticLog(pod, previous)
	if log == nil && !previous {
		log = host.Logs[pod.Namespace]
	}
	if log != nil {
		for _, line := range log.All() {
			lines = append(lines, line.Text+"\n")
		}
	}
	return lines
}

// EtcdLeader returns "" without a quorum.
func (f *Fleet) EtcdLeader() string {
	up := slices.DeleteFunc(f.named(f.EtcdMembers), func(h *Host) bool { return h.Etcd.Address() == "" })
	if 2*len(up) <= len(f.EtcdMembers) {
		return ""
	}
	return up[0].Name
}

func (f *Fleet) quorum() error {
	if f.EtcdLeader() == "" {
		return errors.New("[-]etcd failed: reason withheld")
	}
	return nil
}

// APIAddress is where the cluster's name leads: to the first API server that is up, if one is.
func (f *Fleet) APIAddress() string {
	for _, master := range f.named(f.Masters) {
		if address := master.API.Address(); address != "" {
			return address
		}
	}
	return ""
}

// Leader returns the Kubernetes minor of the controllers that are in charge, or 0 while none run.
func (f *Fleet) Leader() int {
	for _, master := range f.named(f.Masters) {
		if minor := master.Controllers.Load(); minor != 0 {
			return int(minor)
		}
	}
	return 0
}
