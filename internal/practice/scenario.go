// Package practice is the practice cluster: simulated OpenShift or kubeadm hosts behind
// real SSH servers on loopback, beside a small Kubernetes API. It models causes,
// so a wrong procedure fails here for the reason it would fail in the field.
//
// It shares no code and no version table with the rest of nodelift.
package practice

import (
	"slices"
	"time"
)

// Scenario describes a cluster before its upgrade. Tests may adjust a copy.
type Scenario struct {
	Name, Description string
	// Target is the version to upgrade to. Its repository is enabled on every node.
	Target string

	// Kubeadm picks a cluster that kubeadm built, with Masters control planes and Compute workers, which may be none.
	// Its versions, swap, Obstacles and Variables count; the other fields below are OpenShift's.
	Kubeadm bool
	// ExternalEtcd gives such a cluster so many hosts for etcd, in place of a member on each control plane.
	ExternalEtcd int
	// RPM gives it hosts with dnf, in place of apt.
	RPM bool
	// Kubespray lays its hosts out as Kubespray does, and gives the first control plane stand-ins for the playbooks.
	Kubespray bool

	// MasterVersion and WorkerVersion are minors, such as "3.9", or exact versions.
	MasterVersion, WorkerVersion string
	// OlderPatch puts the hosts at an earlier patch than their repositories offer.
	OlderPatch bool
	// StrandedFrom lets the masters' kubelets fail to start. Their Nodes last reported this version.
	StrandedFrom string
	// Origin picks OpenShift Origin instead of the enterprise product.
	Origin bool

	LoadBalancers, Masters, Infra, Compute int

	// Containerized and Atomic name the workers that run their node from an image. The first is for versions up to 3.9.
	Containerized, Atomic []string

	// Swap and MasterSwap give every worker, and every master, a swap file that is on and in fstab.
	Swap, MasterSwap bool
	// SwapOn does so for the hosts that it names.
	SwapOn []string
	// CustomPolicy changes the scheduler policy. CachedVersion leaves Ansible's fact of the masters' version on them.
	CustomPolicy, CachedVersion bool
	// Obstacles adds what blocks a drain: an exhausted budget, a bare pod and emptyDir data.
	Obstacles bool
	// KubeletArguments are in the workers' own configuration, and are edits of their groups.
	KubeletArguments map[string][]string
	// Each node's sync pod is slow by a random time in this range.
	MinSyncDelay, MaxSyncDelay time.Duration
	// StaleConfig has each worker's sync pod deliver an earlier file first. StaleAnnotations leaves
	// a checksum on each worker's Node. Strangers sends a forged request ahead of each that a worker makes.
	StaleConfig, StaleAnnotations, Strangers bool
	// Variables are further variables of all the inventory's hosts, as NAME=VALUE.
	Variables []string
}

// Scenarios returns all scenarios, the default first.
func Scenarios() []Scenario {
	swap := Scenario{
		Name:        "swap",
		Description: "OpenShift 3.7, a master and two nodes with swap on, and openshift_disable_swap=false",
		Target:      "3.9", MasterVersion: "3.7", WorkerVersion: "3.7",
		Masters: 1, Compute: 2,
		Swap: true, MasterSwap: true,
		Variables: []string{"openshift_disable_swap=false"},
	}
	stranded := swap
	stranded.Name, stranded.Description = "stranded", "swap after the playbook failed: the master has 3.8 installed, and is NotReady and cordoned"
	stranded.MasterVersion, stranded.StrandedFrom = "3.8", "3.7"
	return []Scenario{
		{
			Name:        "tour",
			Description: "Six OpenShift hosts, masters at 3.10 and workers at 3.9: swap on, slow sync pods, inverted eviction thresholds",
			Target:      "3.10", MasterVersion: "3.10", WorkerVersion: "3.9",
			Masters: 3, Infra: 1, Compute: 2,
			Swap: true,
			KubeletArguments: map[string][]string{
				"eviction-hard":              {"memory.available<1Gi"},
				"eviction-soft":              {"memory.available<100Mi"},
				"eviction-soft-grace-period": {"memory.available=30s"},
			},
			MinSyncDelay: 700 * time.Millisecond, MaxSyncDelay: 1300 * time.Millisecond,
		},
		swap,
		stranded,
		{
			Name:        "late-config",
			Description: "The 27-host reference cluster: masters at 3.10, workers at 3.9, slow sync pods",
			Target:      "3.10", MasterVersion: "3.10", WorkerVersion: "3.9",
			LoadBalancers: 1, Masters: 3, Infra: 2, Compute: 21,
			MinSyncDelay: time.Second, MaxSyncDelay: 2500 * time.Millisecond,
			Variables: []string{"openshift_upgrade_nodes_serial=20%"},
		},
		{
			Name:        "scheduler",
			Description: "OpenShift 3.7, three masters, a customised scheduler policy and a stale cached version",
			Target:      "3.9", MasterVersion: "3.7", WorkerVersion: "3.7",
			Masters: 3, Compute: 2,
			CustomPolicy: true, CachedVersion: true,
		},
		{
			Name:        "eviction",
			Description: "OpenShift 3.9, 16 GiB nodes, the hard eviction threshold above the soft one, a 60 s transition period",
			Target:      "3.10", MasterVersion: "3.9", WorkerVersion: "3.9",
			Masters: 1, Compute: 2,
			KubeletArguments: map[string][]string{
				"eviction-hard":                       {"memory.available<1Gi"},
				"eviction-soft":                       {"memory.available<100Mi"},
				"eviction-soft-grace-period":          {"memory.available=60s"},
				"eviction-pressure-transition-period": {"60s"},
			},
		},
		{
			Name:        "blocked-drain",
			Description: "OpenShift 3.10, an exhausted disruption budget, a bare pod and emptyDir data",
			Target:      "3.11", MasterVersion: "3.10", WorkerVersion: "3.10",
			Masters: 1, Compute: 2,
			Obstacles: true,
		},
		{
			Name:        "kubeadm",
			Description: "Kubernetes 1.34 from kubeadm and apt, three control planes, swap on one worker",
			Kubeadm:     true,
			Target:      "1.35", MasterVersion: "1.34.1", WorkerVersion: "1.34.1",
			Masters: 3, Compute: 3,
			SwapOn: []string{"node01.practice.test"},
		},
	}
}

// Find returns the scenario of that name.
func Find(name string) (Scenario, bool) {
	all := Scenarios()
	i := slices.IndexFunc(all, func(s Scenario) bool { return s.Name == name })
	if i < 0 {
		return Scenario{}, false
	}
	return all[i], true
}

func (s Scenario) hasSwap(h *host) bool {
	return s.Swap && h.isWorker() || s.MasterSwap && h.role == master || slices.Contains(s.SwapOn, h.name)
}

func (s Scenario) deployment() (deploymentType, serviceType string) {
	if s.Origin {
		return "origin", "origin"
	}
	return "openshift-enterprise", "atomic-openshift"
}
