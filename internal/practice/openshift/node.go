package openshift

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	certificates "k8s.io/api/certificates/v1beta1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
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
	*fleet.Fleet
	// ServiceType is "atomic-openshift" or "origin".
	ServiceType string

	nodes    sync.Map // name → *Node
	requests sync.Map // the PEM of each request that a kubelet made → its node
}

// Node is a machine with the node's software on it.
type Node struct {
	*fleet.Host
	platform *Platform

	// SyncDelay is how slow the sync pod is to deliver a file.
	SyncDelay time.Duration
	// SyncBlocked keeps the sync pod from fetching its ConfigMap.
	SyncBlocked atomic.Bool

	// StaleConfig has the sync pod deliver an earlier version of the ConfigMap first.
	StaleConfig atomic.Bool

	syncLog   sim.Lines
	forgeries atomic.Uint64
	// kubeletBootstraps says that the latest kubelet is of a release that the sync pod can restart.
	kubeletBootstraps atomic.Bool
}

// WatchRequests reports the approval of a certificate request that no kubelet made.
func (p *Platform) WatchRequests() {
	p.Store.CSRs.OnUpdate(func(old, now *certificates.CertificateSigningRequest) {
		if _, ours := p.requests.Load(string(now.Spec.Request)); !ours && api.Approved(now) && !api.Approved(old) {
			p.World.Violationf("api", "approved the certificate request %s, which no kubelet made", now.Name)
		}
	})
}

// Node returns a node by name, or nil.
func (p *Platform) Node(name string) *Node {
	found, _ := p.nodes.Load(name)
	node, _ := found.(*Node)
	return node
}

// Service is the name of the node's unit, and of its package.
func (n *Node) Service() string   { return n.platform.ServiceType + "-node" }
func (n *Node) sysconfig() string { return "/etc/sysconfig/" + n.Service() }
