package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
)

// mostMoving bounds the other nodes' pods that one forecast takes in, as its cost grows with their square.
const mostMoving = 200

// Later indexes a newer snapshot of the same cluster, with the volumes of this one.
func (f *Forecaster) Later(s Snapshot) *Forecaster {
	later := New(s)
	later.storage = f.storage
	return later
}

// Beside says why the node's drain is not sure of room while the other nodes are out too, or returns "".
// Their pods compete for that room, and so do those that wait for a node.
// A pod that can only wait for its own node is no reason: it fares no better when that node goes alone.
func (f *Forecaster) Beside(name string, out []string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	at, known := f.nodes.position[name]
	if !known {
		return ""
	}
	r := f.begin(at)
	own, moving := len(r.movers), slices.Clone(f.pods.on[""])
	for _, other := range out {
		if position, known := f.nodes.position[other]; known {
			r.closed.Set(position)
			moving = append(moving, drain.Leaving(f.pods.on[other])...)
		}
	}
	if !r.admit(moving) {
		return "many pods have yet to find a node"
	}
	r.settle()
	for i, m := range r.movers {
		switch {
		case m.fate != placed && (i >= own || !r.tied(m)):
			return "the remaining nodes may have no room for " + kube.Ref(m.Pod)
		case i < own && m.ready && r.queued(m) && slices.ContainsFunc(m.gaps, func(gap string) bool { return gap != attachLimits }):
			return "its drain waits for a replacement of " + kube.Ref(m.Pod) + ", whose placement is not forecast"
		}
	}
	return ""
}

// admit adds the pods from elsewhere that have somewhere to go as long as the node stays open, unless they are too many.
func (r *rehearsal) admit(pods []*corev1.Pod) bool {
	most := len(r.movers) + mostMoving
	for _, object := range pods {
		p := r.pods.of[object]
		if p != nil && (p.workload != nil || p.unscheduled) && r.passes(p, r.others().Set(r.at)) {
			if r.movers = append(r.movers, &mover{pod: p}); len(r.movers) > most {
				return false
			}
		}
	}
	return true
}

// tied reports whether no other node would take the pod, even if all were open and had room.
func (r *rehearsal) tied(m *mover) bool {
	return !r.passes(m.pod, r.nodes.none().SetAll().Clear(r.at), notOpen, noRoom)
}

// passes reports whether one of the nodes passes the pod's filters, but for some kinds. It changes the set.
func (r *rehearsal) passes(p *pod, nodes nodeSet, but ...filterKind) bool {
	for _, f := range r.filters(p) {
		if !slices.Contains(but, f.kind) {
			f.apply(nodes)
		}
	}
	return nodes.Any()
}
