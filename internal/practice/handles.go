package practice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// This file is what tests use to arrange a cluster and to look into it. Naming a
// host that the cluster lacks is a bug in the test, and panics.

func (c *Cluster) host(name string) *host {
	i := slices.IndexFunc(c.hosts, func(h *host) bool { return h.name == name })
	if i < 0 {
		panic("the practice cluster has no host " + name)
	}
	return c.hosts[i]
}

// Hosts returns the names of the hosts with any of the roles "lb", "master", "etcd" (external), "infra" and "compute", in the inventory's order.
func (c *Cluster) Hosts(roles ...string) (names []string) {
	for _, h := range c.hosts {
		if slices.Contains(roles, h.role) {
			names = append(names, h.name)
		}
	}
	return names
}

// Workers returns the names of the infra and compute nodes.
func (c *Cluster) Workers() []string { return c.Hosts(infra, compute) }

// Path returns where a host's file is on this machine.
func (c *Cluster) Path(host, file string) string { return c.host(host).machine.Files.Real(file) }

// Exec runs a script on a host as root, without SSH. An error includes the script's standard error.
func (c *Cluster) Exec(ctx context.Context, host, script string) (stdout string, err error) {
	return c.exec(ctx, host, script, shell.NoTerminal)
}

func (c *Cluster) exec(ctx context.Context, host, script string, terminal shell.Terminal) (stdout string, err error) {
	// What the script leaves in the background must outlive ctx.
	running, cancel := context.WithCancel(c.host(host).machine.Shell.Uptime())
	defer context.AfterFunc(ctx, cancel)()
	var out, errOut strings.Builder
	session := c.host(host).machine.Shell.Session(running, terminal == shell.NoTerminal, nil, &out, &errOut)
	if session.Terminal = terminal; terminal != shell.NoTerminal {
		session.Stdin = strings.NewReader("")
	}
	if err = session.Script(script); err != nil {
		err = fmt.Errorf("%s: %w: %s", host, err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), err
}

// Node returns a copy of a Node, or nil.
func (c *Cluster) Node(name string) *corev1.Node {
	node, _ := c.store.Nodes.Get("", name)
	return node.DeepCopy()
}

// Pods returns copies of all pods.
func (c *Cluster) Pods() (pods []corev1.Pod) {
	for _, pod := range c.store.Pods.List() {
		pods = append(pods, *pod.DeepCopy())
	}
	return pods
}

// CSRs returns copies of all certificate signing requests.
func (c *Cluster) CSRs() (requests []certificates.CertificateSigningRequest) {
	for _, csr := range c.store.CSRs.List() {
		requests = append(requests, *csr.DeepCopy())
	}
	return requests
}

// AddPod adds a pod. One with no phase is scheduled and Ready on return, if it
// can be; one with a phase keeps its status. One with no containers gets one.
func (c *Cluster) AddPod(pod corev1.Pod) error {
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = podSpec(pod.Name).Containers
	}
	pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodPending)
	return c.controllers.Settle(func() error {
		_, err := c.store.Pods.Create(&pod)
		return err
	})
}

// AddWorkload adds a workload, whose pods are Ready on return if they can be.
func (c *Cluster) AddWorkload(w Workload) error {
	return c.controllers.Settle(func() error { return c.createWorkload(w) })
}

// AddBudget adds a disruption budget, whose status is current on return.
func (c *Cluster) AddBudget(b Budget) error {
	return c.controllers.Settle(func() error { return c.createBudget(b) })
}

// CSR is a certificate signing request, and Identity its requester or its subject.
type (
	CSR      = openshift.Request
	Identity = pki.Identity
)

// AddCSR adds a stranger's request. Approving it is a violation, whatever it claims.
func (c *Cluster) AddCSR(request CSR) error {
	csr, err := request.Object(pki.NewKey())
	if err == nil {
		_, err = c.store.CSRs.Create(csr)
	}
	return err
}

// EditNode changes a Node, without that counting among the Changes.
func (c *Cluster) EditNode(name string, edit func(*corev1.Node)) {
	c.store.Nodes.Edit("", c.host(name).name, edit)
}

// SetUnschedulable cordons or uncordons a node as its operator would.
func (c *Cluster) SetUnschedulable(name string, unschedulable bool) {
	c.EditNode(name, func(node *corev1.Node) { node.Spec.Unschedulable = unschedulable })
}

// SetReachable(false) cuts a host's SSH connections, and new ones as they arrive. The host runs on.
func (c *Cluster) SetReachable(host string, reachable bool) {
	c.host(host).server.SetReachable(reachable)
}

// UpdateKernel installs a newer kernel, after which the host says that it needs a reboot.
func (c *Cluster) UpdateKernel(host string) error { return c.host(host).machine.UpdateKernel() }

// BlockSync keeps a node's sync pod from fetching its ConfigMap, or lets it again.
func (c *Cluster) BlockSync(node string, blocked bool) {
	c.openshift.platform.Node(node).SyncBlocked.Store(blocked)
}

// Changes returns every mutating API request, service action, package transaction
// and change of swap so far, in order, as "api: POST PATH STATUS" (a PATCH is
// followed by its body), "HOST: COMMAND", "HOST: hook VARIABLE FILE", or "playbook: " and
// a playbook's name or its oc command. File edits show in the hosts' trees.
func (c *Cluster) Changes() []string { return c.world.Changes() }

// Violations returns the harm done so far, and the commands and requests refused.
func (c *Cluster) Violations() []string { return c.world.Violations() }

// PeakUnavailable returns the most nodes that were cordoned or without a kubelet at one time.
// The installer's cordon of masters before 3.9 does not count.
func (c *Cluster) PeakUnavailable() int { return c.world.PeakUnavailable() }

// StopEtcd stops a host's etcd member for good.
func (c *Cluster) StopEtcd(host string) error { return c.site.stopEtcd(host) }

// FillEtcd raises etcd's alarm NOSPACE, or clears it. Writes go on all the same.
func (c *Cluster) FillEtcd(full bool) { c.fleet.EtcdFull.Store(full) }

// Call is an SSH command or an API request, and Fault what befalls it.
type (
	Call  = sim.Call
	Fault = sim.Fault
)

// Drop closes the call's connection. Fail answers an API request with status 503. Before a call, either keeps it from taking effect.
const (
	Proceed = sim.Proceed
	Drop    = sim.Drop
	Fail    = sim.Fail
)

// Intercept has hook called before and after each call takes effect, concurrently and outside
// any lock. A command's output is held back until after. A nil hook removes it.
func (c *Cluster) Intercept(hook func(Call) Fault) { c.world.Intercept(hook) }
