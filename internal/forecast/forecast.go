// Package forecast foresees, from one snapshot of a cluster, what the drain of a node would do.
//
// It does not guess which node the scheduler would pick or which eviction would come first. A pod counts as
// placed only if it finds room however those choices fall, and a failure as certain only if none avoids it.
package forecast

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"nodelift/internal/drain"
	"nodelift/internal/version"
)

// Snapshot is the cluster at one moment. Nothing in it is modified.
type Snapshot struct {
	// Server is the API server's Kubernetes version.
	Server version.Version
	Nodes  []*corev1.Node
	// PodsOn holds the pods by node, and the unscheduled ones under "".
	PodsOn  map[string][]*corev1.Pod
	Budgets []*policyv1.PodDisruptionBudget
	Volumes []*corev1.PersistentVolume
	Claims  []*corev1.PersistentVolumeClaim
	// Now is the server's time, which shows the pods that are overdue in stopping.
	Now time.Time
	// Reopening names the cordoned nodes that the run will uncordon. Any other cordon is taken to stay.
	Reopening []string
}

// Drain is what the drain of one node would do if nothing else changed meanwhile.
type Drain struct {
	Node string
	// Leaving are the pods that have to go.
	Leaving []*corev1.Pod
	// Held are those that the server would refuse to evict now.
	Held []Trouble
	// Stalls are the pods whose budget would wait in vain for their replacements, before it lets the next one go.
	Stalls []Trouble
	// Lingering are the pods that would not be gone, or stay gone, once evicted.
	Lingering []Trouble
	// Homeless are the pods whose replacement has no other node to go to.
	Homeless []Trouble
	// Stranded are the Homeless that their own node would not take back either.
	Stranded []Trouble
	// Outages are the workloads that would have no Ready replica for a while.
	Outages []Outage
	// Slowest is the pod with the longest grace period, which is Grace.
	Slowest *corev1.Pod
	Grace   time.Duration
	// Unmodelled are the constraints that the forecast has left out of account.
	Unmodelled []Gap
}

// Trouble is something that goes wrong for one pod.
type Trouble struct {
	Pod *corev1.Pod
	// Certain is false when waiting, or the luck of the scheduler's choices, may avoid it.
	Certain bool
	// What is a sentence that names the objects and the cause.
	What   string
	Remedy string
}

// Outage is a workload with all its Ready replicas on the node, and neither a budget nor their taking turns to keep one up.
type Outage struct {
	// Pod is one of the Replicas.
	Pod      *corev1.Pod
	Replicas int
	// Lasting is true when none can start before the node is back.
	Lasting bool
}

// Gap is a constraint on a pod that the forecast does not model.
type Gap struct {
	Pod        *corev1.Pod
	Constraint string
	// Awaited is true when the drain cannot end unless this pod's replacement starts.
	Awaited bool
}

// Drainable reports whether the drain is sure to end, as the cluster stands.
// Homeless pods alone do not keep it from ending.
func (d Drain) Drainable() bool { return len(d.Held)+len(d.Stalls)+len(d.Lingering) == 0 }

// Forecaster answers for any node of one snapshot. It is safe for concurrent use.
type Forecaster struct {
	mu      sync.Mutex // the indexes fill as they are used
	now     time.Time
	nodes   *nodeIndex
	pods    *podIndex
	storage storage
	budgets drain.Budgets
}

// New indexes the snapshot.
func New(s Snapshot) *Forecaster {
	nodes := indexNodes(s)
	return &Forecaster{now: s.Now, nodes: nodes, pods: indexPods(s, nodes), storage: indexStorage(s), budgets: drain.IndexBudgets(s.Budgets, s.Server)}
}

// Node forecasts the drain of that node alone. A node that the snapshot lacks has nothing to drain.
func (f *Forecaster) Node(name string) Drain {
	f.mu.Lock()
	defer f.mu.Unlock()
	d := Drain{Node: name}
	at, known := f.nodes.position[name]
	if !known {
		return d
	}
	r := f.rehearse(at)
	r.evictions(&d)
	r.placements(&d)
	r.stalls(&d)
	r.outages(&d)
	return d
}
