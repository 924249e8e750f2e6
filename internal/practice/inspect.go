package practice

import (
	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"
)

// Path returns where a host's file is on this machine.
func (c *Cluster) Path(host, file string) string { return c.host(host).machine.Files.Real(file) }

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

// PlaybookRuns returns the file names of the playbooks that have begun, in order.
func (c *Cluster) PlaybookRuns() []string { return c.vendor.Runs() }
