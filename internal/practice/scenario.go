// Package practice is the practice cluster: simulated OpenShift hosts behind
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

	// MasterVersion and WorkerVersion are minors, such as "3.9".
	MasterVersion, WorkerVersion string
	// Origin picks OpenShift Origin instead of the enterprise product.
	Origin bool

	LoadBalancers, Masters, Infra, Compute int

	// Swap gives every worker a swap file that is on and in fstab.
	Swap bool
	// KubeletArguments are in the workers' own configuration and in their groups' ConfigMaps.
	KubeletArguments map[string][]string
	// Each node's sync pod is slow by a random time in this range.
	MinSyncDelay, MaxSyncDelay time.Duration
	// Variables are further lines of the inventory's [OSEv3:vars].
	Variables []string
}

// Scenarios returns all scenarios, the default first.
func Scenarios() []Scenario {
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
		{
			Name:        "late-config",
			Description: "The 27-host reference cluster: masters at 3.10, workers at 3.9, slow sync pods",
			Target:      "3.10", MasterVersion: "3.10", WorkerVersion: "3.9",
			LoadBalancers: 1, Masters: 3, Infra: 2, Compute: 21,
			MinSyncDelay: time.Second, MaxSyncDelay: 2500 * time.Millisecond,
			Variables: []string{"openshift_upgrade_nodes_serial=20%"},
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

func (s Scenario) deployment() (deploymentType, serviceType string) {
	if s.Origin {
		return "origin", "origin"
	}
	return "openshift-enterprise", "atomic-openshift"
}
