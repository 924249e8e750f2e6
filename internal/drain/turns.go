package drain

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/kube"
)

// Turns paces the evictions of all a run's drains, so that a workload stays up without a disruption budget.
// A node's replicas leave one at a time, and the last Ready one stays while another is on its way.
// The zero value is ready, and safe for concurrent use.
type Turns struct {
	mu sync.Mutex
	of map[types.UID]*ledger
	// awaits holds, for a node, those whose return its pods wait for.
	awaits map[string][]string
}

// ledger is what the run has done to one controller's pods.
type ledger struct {
	// seen holds every pod so far. Those that the run has evicted are true, which the watch may not show yet.
	seen map[types.UID]bool
	// open are the evictions whose replacement has not been Ready yet, oldest first.
	open []*move
	// ready counts the Ready pods, and full those that there would be without the open evictions.
	ready, full int
}

type move struct {
	node string
	pod  types.UID
	// stopping is true while the pod is still there.
	stopping    bool
	replacement *corev1.Pod
}

// Wait is a pod whose turn has not come.
type Wait struct {
	Pod *corev1.Pod
	Why string
	// Unreplaced is true when no replacement has been created, and Ready is how many of the workload's pods are.
	Unreplaced bool
	Ready      int
}

// TakesTurns reports whether the pod's controller is of a kind that is known to replace it at once.
func TakesTurns(pod *corev1.Pod) bool {
	kind := kube.Controller(pod).Kind
	return kind == "ReplicaSet" || kind == "ReplicationController" || kind == "StatefulSet"
}

// Take returns which of a node's pods may be evicted now, and counts those as evicted. The workloads are as of its cordon.
func (t *Turns) Take(node string, pods []*corev1.Pod, before []Workload, podsOf func(owner types.UID) []*corev1.Pod) (going []*corev1.Pod, waiting []Wait) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.of == nil {
		t.of, t.awaits = map[types.UID]*ledger{}, map[string][]string{}
	}
	delete(t.awaits, node)
	observed := map[types.UID][]*corev1.Pod{}
	for _, pod := range pods {
		if !TakesTurns(pod) || !kube.PodReady(pod) {
			going = append(going, pod)
			continue
		}
		owner := kube.Controller(pod).UID
		if t.of[owner] == nil {
			t.of[owner] = &ledger{seen: map[types.UID]bool{}}
		}
		l := t.of[owner]
		if observed[owner] == nil {
			observed[owner] = podsOf(owner)
			l.observe(observed[owner])
		}
		m := t.ahead(node, l)
		if len(l.open) == 0 && l.ready == 1 && slices.ContainsFunc(before, func(w Workload) bool { return w.UID == owner && w.Ready > 1 }) {
			m = unrecorded(node, observed[owner])
		}
		if m != nil {
			waiting = append(waiting, Wait{Pod: pod, Why: m.describe(pod), Unreplaced: m.replacement == nil, Ready: l.ready})
			continue
		}
		l.full, l.ready, l.seen[pod.UID] = l.ready+len(l.open), l.ready-1, true
		going, l.open = append(going, pod), append(l.open, &move{node: node, pod: pod.UID, stopping: true})
	}
	return going, waiting
}

// ahead returns a move that the node's next replica has to wait for.
func (t *Turns) ahead(node string, l *ledger) *move {
	for _, m := range l.open {
		switch {
		case m.node != node && l.ready > 1:
		case !l.stuck(m):
			return m
		case !t.leadsTo(m.node, node): // it may start once its own node is back, unless that waits for this one
			t.awaits[node] = append(t.awaits[node], m.node)
			return m
		}
	}
	return nil
}

// unrecorded finds a move that an earlier run began, or whose eviction got no reply.
func unrecorded(node string, replicas []*corev1.Pod) *move {
	var m *move
	for _, pod := range replicas {
		if lives(pod) && !kube.PodReady(pod) && !kube.Unschedulable(pod) {
			return &move{replacement: pod}
		} else if pod.DeletionTimestamp != nil && pod.Spec.NodeName == node {
			m = &move{}
		}
	}
	return m
}

func (t *Turns) leadsTo(from, to string) bool {
	return from == to || slices.ContainsFunc(t.awaits[from], func(next string) bool { return t.leadsTo(next, to) })
}

// stuck reports whether the pod has gone and its replacement has no node. A StatefulSet creates none behind such a one.
func (l *ledger) stuck(m *move) bool {
	homeless := func(m *move) bool { return m.replacement != nil && kube.Unschedulable(m.replacement) }
	return !m.stopping && (homeless(m) || (m.replacement == nil && slices.ContainsFunc(l.open, homeless)))
}

func (m *move) describe(pod *corev1.Pod) string {
	if m.replacement == nil {
		return kube.Ref(pod) + " stays until the replica before it is replaced"
	}
	return fmt.Sprintf("%s stays until %s is Ready (%s)", kube.Ref(pod), m.replacement.Name, kube.PodTrouble(m.replacement))
}

// observe takes each new pod for the replacement of the oldest eviction that has none.
func (l *ledger) observe(pods []*corev1.Pod) {
	evicts, replaces := map[types.UID]*move{}, map[types.UID]*move{}
	for _, m := range l.open {
		if evicts[m.pod], m.stopping = m, false; m.replacement != nil {
			replaces[m.replacement.UID], m.replacement = m, nil
		}
	}
	for _, pod := range pods {
		if m := evicts[pod.UID]; m != nil {
			m.stopping = true
		} else if m := replaces[pod.UID]; m != nil && lives(pod) {
			m.replacement = pod
		}
	}
	l.ready = 0
	for _, pod := range pods {
		evicted, known := l.seen[pod.UID]
		if !evicted && kube.PodReady(pod) {
			l.ready++
		}
		if known {
			continue
		}
		l.seen[pod.UID] = false
		if i := slices.IndexFunc(l.open, func(m *move) bool { return m.replacement == nil }); i >= 0 && lives(pod) {
			l.open[i].replacement = pod
		}
	}
	l.open = slices.DeleteFunc(l.open, func(m *move) bool {
		return l.ready >= l.full || (m.replacement != nil && kube.PodReady(m.replacement))
	})
}

func lives(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !kube.PodFinished(pod) }

// Refused takes back the turn of a pod that the server did not evict.
func (t *Turns) Refused(pod *corev1.Pod) {
	t.edit(kube.Controller(pod).UID, func(l *ledger) {
		l.seen[pod.UID], l.open = false, slices.DeleteFunc(l.open, func(m *move) bool { return m.pod == pod.UID })
	})
}

// Shrunk ends the wait for the replacements that a controller no longer wants.
func (t *Turns) Shrunk(owner types.UID) {
	t.edit(owner, func(l *ledger) {
		l.open = slices.DeleteFunc(l.open, func(m *move) bool { return m.replacement == nil })
	})
}

// Excused returns how many of a controller's pods other nodes have yet to see replaced, once the node's own all are.
func (t *Turns) Excused(node string, owner types.UID, podsOf func(types.UID) []*corev1.Pod) (others int) {
	t.edit(owner, func(l *ledger) {
		if l.observe(podsOf(owner)); !slices.ContainsFunc(l.open, func(m *move) bool { return m.node == node }) {
			others = len(l.open)
		}
	})
	return others
}

func (t *Turns) edit(owner types.UID, change func(*ledger)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.of[owner]; l != nil {
		change(l)
	}
}
