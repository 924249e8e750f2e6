// Package control runs the practice cluster's controllers: replicas, daemon
// sets, scheduling, the life of pods, node health and certificate signing.
package control

import (
	"crypto/x509"
	"slices"
	"sync"
	"time"

	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

const (
	tick        = 30 * time.Millisecond
	tickPerHost = 250 * time.Microsecond

	// minimumGrace leaves room for heartbeats being kept in whole seconds, and for a busy machine.
	minimumGrace = 4 * time.Second
)

// HeartbeatPeriod is how often a kubelet posts its status.
func HeartbeatPeriod(world *sim.World) time.Duration {
	return world.Period(250*time.Millisecond, 10*time.Millisecond)
}

// Manager is the controllers of one cluster.
type Manager struct {
	World     *sim.World
	Store     *api.Store
	Authority *pki.Authority
	// KubeletUp reports whether a node has a kubelet that is in touch with the API.
	KubeletUp func(node string) bool
	// Leader returns the Kubernetes minor of the controllers that run, or 0 if none do.
	Leader func() int

	mu       sync.Mutex
	settling bool
	waiting  map[stage]time.Time
}

// stage is a pod's start or its termination.
type stage struct {
	pod         types.UID
	terminating bool
}

// Run reconciles until the world ends.
func (m *Manager) Run() {
	for sim.Sleep(m.World.Context(), m.World.Period(tick, tickPerHost)) == nil {
		m.mu.Lock()
		m.reconcile()
		m.mu.Unlock()
	}
}

// Settle makes a change and brings its pods to where they would be after a while.
// Other pods that were on their way arrive too.
func (m *Manager) Settle(change func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settling = true
	defer func() { m.settling = false }()
	if err := change(); err != nil {
		return err
	}
	m.reconcile()
	return nil
}

// reconcile does only the kubelets' part while no master's controllers run.
func (m *Manager) reconcile() {
	minor := m.Leader()
	if minor == 0 {
		m.runPods()
		return
	}
	m.markSilentNodes()
	m.signRequests()
	m.createPods(minor)
	m.schedule()
	m.runPods()
	m.Store.RefreshBudgets()
}

func (m *Manager) markSilentNodes() {
	grace := max(minimumGrace, 4*HeartbeatPeriod(m.World))
	for _, node := range m.Store.Nodes.List() {
		ready := api.ReadyCondition(node)
		if ready == nil || ready.Status == corev1.ConditionUnknown || time.Since(ready.LastHeartbeatTime.Time) < grace || m.KubeletUp(node.Name) {
			continue
		}
		m.Store.Nodes.Edit("", node.Name, MarkSilent)
	}
}

// MarkSilent gives a node the conditions of one whose kubelet has stopped reporting.
func MarkSilent(node *corev1.Node) {
	for i := range node.Status.Conditions {
		c := &node.Status.Conditions[i]
		c.Status, c.LastTransitionTime = corev1.ConditionUnknown, api.Now()
		c.Reason, c.Message = "NodeStatusUnknown", "Kubelet stopped posting node status."
	}
}

func (m *Manager) signRequests() {
	for _, csr := range m.Store.CSRs.List() {
		if !api.Approved(csr) || csr.Status.Certificate != nil {
			continue
		}
		usage := x509.ExtKeyUsageClientAuth
		if slices.Contains(csr.Spec.Usages, certificates.UsageServerAuth) {
			usage = x509.ExtKeyUsageServerAuth
		}
		if certificate, err := m.Authority.Sign(csr.Spec.Request, usage); err == nil {
			m.Store.CSRs.Edit("", csr.Name, func(c *certificates.CertificateSigningRequest) { c.Status.Certificate = certificate })
		}
	}
}
