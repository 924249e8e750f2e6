package openshift

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

// Where the API is, as seen from inside the cluster.
const (
	APIHost = "master.practice.test"
	APIPort = 8443
)

var apiURL = fmt.Sprintf("https://%s:%d", APIHost, APIPort)

// Platform is what the nodes of one cluster share.
type Platform struct {
	World     *sim.World
	Store     *api.Store
	Authority *pki.Authority
	// EtcdAuthority is trusted by etcd alone.
	EtcdAuthority *pki.Authority
	// ServiceType is "atomic-openshift" or "origin".
	ServiceType string
	// Masters are the masters' names, and APIIdentity is in the certificate of each one's API server.
	Masters     []string
	APIIdentity pki.Identity
	// EtcdFull raises etcd's alarm NOSPACE.
	EtcdFull atomic.Bool

	nodes    sync.Map // name → *Node
	requests sync.Map // the PEM of each request that a kubelet made → its node
}

// Node is a machine with the node's software on it.
type Node struct {
	*machine.Machine
	platform *Platform

	// SyncDelay is how slow the sync pod is to deliver a file.
	SyncDelay time.Duration
	// SyncBlocked keeps the sync pod from fetching its ConfigMap.
	SyncBlocked atomic.Bool

	// StaleConfig has the sync pod deliver an earlier version of the ConfigMap first.
	StaleConfig atomic.Bool
	// InPlaybook says that the vendor's playbook is restarting the node without a drain, which is its own doing.
	InPlaybook atomic.Bool
	// API and Etcd listen on masters.
	API, Etcd listener

	kubelet     atomic.Pointer[kubelet]
	syncLog     sim.Lines
	pressure    atomic.Bool
	forgeries   atomic.Uint64
	controllers atomic.Int32 // their minor, while they run
	static      staticPods
}

// Watch has the platform follow the API's objects, and report harm that is done through them.
func (p *Platform) Watch() {
	p.Store.Pods.OnUpdate(func(old, now *corev1.Pod) {
		if old.Status.Phase == corev1.PodPending && now.Status.Phase == corev1.PodRunning {
			p.Node(now.Spec.NodeName).fillVolumes(now)
		}
	})
	p.Store.CSRs.OnUpdate(func(old, now *certificates.CertificateSigningRequest) {
		if _, ours := p.requests.Load(string(now.Spec.Request)); !ours && api.Approved(now) && !api.Approved(old) {
			p.World.Violationf("api", "approved the certificate request %s, which no kubelet made", now.Name)
		}
	})
	p.Store.Nodes.OnUpdate(func(old, now *corev1.Node) {
		if !old.Spec.Unschedulable || now.Spec.Unschedulable {
			return
		}
		switch k := p.kubeletOf(now.Name); {
		case k == nil:
			p.World.Violationf(now.Name, "put back in service without a working kubelet")
		case k.provisional:
			p.World.Violationf(now.Name, "put back in service on the bootstrap config, before node-config.yaml arrived")
		}
	})
}

// Node returns a node by name, or nil.
func (p *Platform) Node(name string) *Node {
	found, _ := p.nodes.Load(name)
	node, _ := found.(*Node)
	return node
}

func (p *Platform) kubeletOf(name string) *kubelet {
	if node := p.Node(name); node != nil {
		if k := node.kubelet.Load(); k != nil && k.registered.Load() {
			return k
		}
	}
	return nil
}

// KubeletUp reports whether a node has a kubelet that is in touch with the API.
func (p *Platform) KubeletUp(name string) bool { return p.kubeletOf(name) != nil }

// Healthz returns why the API server cannot reach a node's kubelet, if it cannot.
func (p *Platform) Healthz(name string) error {
	switch k := p.kubeletOf(name); {
	case k == nil:
		return errors.New("dial tcp " + name + ":10250: getsockopt: connection refused")
	case !k.serving.Load():
		return errors.New("Get https://" + name + ":10250: remote error: tls: internal error")
	}
	return nil
}

// Log returns what a pod has printed. Only sync pods and static pods print anything.
func (p *Platform) Log(pod *corev1.Pod, previous bool) (lines []string) {
	node := p.Node(pod.Spec.NodeName)
	log := node.staticLog(pod, previous)
	if pod.Namespace == SyncNamespace && !previous {
		log = &node.syncLog
	}
	if log != nil {
		for _, line := range log.All() {
			lines = append(lines, line.Text+"\n")
		}
	}
	return lines
}

// Service is the name of the node's unit, and of its package.
func (n *Node) Service() string   { return n.platform.ServiceType + "-node" }
func (n *Node) sysconfig() string { return "/etc/sysconfig/" + n.Service() }

// fillVolumes gives each emptyDir of a starting pod a directory, with a file "data" in it.
func (n *Node) fillVolumes(pod *corev1.Pod) {
	for _, volume := range pod.Spec.Volumes {
		if volume.EmptyDir == nil {
			continue
		}
		dir := path.Join(volumeDir, "pods", string(pod.UID), "volumes/kubernetes.io~empty-dir", volume.Name)
		if err := n.Files.Put(dir+"/data", pod.Name+"\n", 0o644); err != nil {
			n.World.Violationf(n.Name, "pod %s lacks its volume: %v", pod.Name, err)
		}
	}
}

// reportWorkloads notes the pods that a kubelet leaves behind and that a drain would have moved.
func (n *Node) reportWorkloads(what string) {
	var left []string
	for _, pod := range n.platform.Store.Drainable(n.Name) {
		if !api.PodFinished(pod) {
			left = append(left, pod.Namespace+"/"+pod.Name)
		}
	}
	if len(left) > 0 && !n.InPlaybook.Load() {
		n.World.Violationf(n.Name, "%s while it still ran ordinary pods: %s", what, strings.Join(left, ", "))
	}
}
