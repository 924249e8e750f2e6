package eviction

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/version"
)

// Node is the kubelet and the machine that settings are judged for.
type Node struct {
	// Kubernetes is the kubelet's version. An unknown one is taken for the newest.
	Kubernetes version.Version
	// Capacity is the Node's. What it leaves out is not checked against.
	Capacity corev1.ResourceList
	// MissingCgroups lists those of Settings.Cgroups that the host lacks.
	MissingCgroups []string
}

// span is a run of Kubernetes 1.x releases, both ends included. It is open-ended if last is zero.
type span struct{ first, last int }

func (n Node) in(s span) bool {
	if n.Kubernetes.IsZero() {
		return s.last == 0
	}
	minor := n.Kubernetes.MinorNumber()
	return minor >= s.first && (s.last == 0 || minor <= s.last)
}

// known returns, sorted, the names that the node's kubelet understands.
func (n Node) known(spans map[string]span) []string {
	var names []string
	for name, releases := range spans {
		if n.in(releases) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

const (
	memoryAvailable = "memory.available"
	nodefsAvailable = "nodefs.available"
	compressible    = "-compressible"
)

var (
	// The eviction flags are plain strings: only the last one counts, and nothing in it is trimmed or skipped.
	plainStringFlags = span{last: 8}
	// Exactly 0% or 100% switches a threshold off.
	percentSwitchesOff = span{first: 10}
	// The limit was meant to be 100% from the start, but was compared with the fraction.
	percentUpTo10000 = span{first: 10, last: 20}
	percentUpTo100   = span{first: 21}
	// Reservations above capacity are fatal.
	checksCapacity = span{first: 8}
	// Enforcing only "none" needs no QoS cgroups.
	noneNeedsNoCgroups      = span{first: 31}
	refusesEnforcingTwice   = span{first: 31}
	canMergeDefaults        = span{first: 33}
	enforcesOnPodsByDefault = span{first: 7}
)

var signals = map[string]span{
	memoryAvailable:               {},
	nodefsAvailable:               {},
	"nodefs.inodesFree":           {},
	"imagefs.available":           {},
	"imagefs.inodesFree":          {},
	"allocatableMemory.available": {},
	"allocatableNodeFs.available": {first: 7, last: 8},
	"pid.available":               {first: 14},
	"containerfs.available":       {first: 29},
	"containerfs.inodesFree":      {first: 29},
}

var resources = map[string]span{
	"cpu":               {},
	"memory":            {},
	"storage":           {first: 7, last: 7},
	"ephemeral-storage": {first: 8},
	"pid":               {first: 14},
}

var enforcements = map[string]span{
	"pods":                             {},
	kubeReserved.flag:                  {},
	systemReserved.flag:                {},
	"none":                             {first: 10},
	kubeReserved.flag + compressible:   {first: 32},
	systemReserved.flag + compressible: {first: 32},
}

var defaultThresholds = []struct {
	signal, value string
	releases      span
}{
	{memoryAvailable, "100Mi", span{}},
	{nodefsAvailable, "10%", span{first: 7}},
	{"nodefs.inodesFree", "5%", span{first: 7}},
	{"imagefs.available", "15%", span{first: 9}},
	{"imagefs.inodesFree", "5%", span{first: 30}},
}

func (n Node) defaults() table {
	defaults := table{}
	for _, threshold := range defaultThresholds {
		if n.in(threshold.releases) {
			defaults[threshold.signal] = threshold.value
		}
	}
	return defaults
}
