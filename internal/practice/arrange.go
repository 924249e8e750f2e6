package practice

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/pki"
)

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

// UpdateKernel installs a newer kernel, after which the host says that it needs a reboot.
func (c *Cluster) UpdateKernel(host string) error { return c.host(host).machine.UpdateKernel() }

// SetMemoryPressure has a node's kubelet report that from now on, and record the event.
func (c *Cluster) SetMemoryPressure(node string, on bool) error {
	return c.fleet.Host(node).SetMemoryPressure(on)
}

// AddEvent records an event about a Node, such as EvictionThresholdMet or SystemOOM, as of some time ago.
func (c *Cluster) AddEvent(node, reason, message string, ago time.Duration) error {
	return c.fleet.Host(node).AddEvent(reason, message, time.Now().Add(-ago))
}

// EnableRepository readies an OpenShift cluster for a hop, as its operator would. Every node gets
// the minor's repository (3.9 brings 3.8), and the first master its playbooks.
func (c *Cluster) EnableRepository(minor string) (err error) {
	release, known := openshift.FindRelease(minor)
	if !known {
		return fmt.Errorf("the practice cluster has no OpenShift %q", minor)
	}
	t := c.openshift.platform.ServiceType
	repos := []string{release.Repo(t)}
	if release.Number == 9 {
		repos = append(repos, openshift.Release{Number: 8}.Repo(t))
	}
	for _, h := range c.hosts {
		if h.role != balancer {
			err = errors.Join(err, h.machine.EnableRepos(append([]string{machine.BaseRepo, c.openshift.releases[h.role].Repo(t)}, repos...)...))
		}
	}
	return errors.Join(err, c.playbookHost().machine.Preinstall(release.PlaybookPackages(t)))
}

// SetVariable sets a variable of all the inventory's hosts, such as openshift_release. An empty value removes it.
func (c *Cluster) SetVariable(name, value string) error {
	data, err := os.ReadFile(c.Inventory())
	if err != nil {
		return err
	}
	text := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(name)+`=.*\n`).ReplaceAllString(string(data), "")
	if value != "" {
		const section = ":vars]\n"
		text = strings.Replace(text, section, section+name+"="+value+"\n", 1)
	}
	return c.write("hosts", text)
}
