package forecast

import (
	"math"
	"slices"
)

// fate is what becomes of a pod's replacement while the node is closed.
type fate int

const (
	placed fate = iota
	doubtful
	homeless
)

// reason is why a replacement may not start.
type reason int

const (
	noNode      reason = iota // no node would take it, even alone
	outnumbered               // its twins take all the room that there is
	crowded                   // other pods may take the room first
	mateMoves                 // it has to follow a pod that moves as well
	unreplaced                // it has no controller
)

// judge settles each mover's fate, those that follow others last.
func (r *rehearsal) judge() {
	for _, follows := range []bool{false, true} {
		for _, m := range r.movers {
			if (len(m.seeks) > 0) == follows {
				m.fate, m.reason = r.fateOf(m)
				r.allowForTheUnknown(m)
			}
		}
	}
}

func (r *rehearsal) fateOf(m *mover) (fate, reason) {
	switch {
	case m.mayFit.None():
		return homeless, noNode
	case m.rank > 0 && !holds(m.mayFit, m, m.rank+1):
		return homeless, outnumbered
	case r.sureOfRoom(m, m.fits), r.sureToFollow(m):
		return placed, 0
	case m.fits.None():
		return doubtful, mateMoves
	}
	return doubtful, crowded
}

// allowForTheUnknown withdraws the certainty of a failure that something outside the model may avert.
func (r *rehearsal) allowForTheUnknown(m *mover) {
	if m.fate == placed {
		return
	}
	if r.pods.mayPreempt(m.pod) && r.passes(m.pod, r.others(), portTaken, noRoom, shunned, shunning) {
		m.fate, m.gaps = doubtful, append(m.gaps, "preemption of lower-priority pods")
	}
	if ownScheduler(m.pod) {
		m.fate = doubtful
	}
}

// holds reports whether the nodes have room for that many copies of the pod.
func holds(nodes nodeSet, m *mover, copies int) bool {
	for at := range nodes.EachSet() {
		fit := int64(math.MaxInt32)
		for _, d := range m.demands {
			fit = min(fit, d.pool.free[at]/d.amount)
		}
		if copies -= int(fit); copies <= 0 {
			return true
		}
	}
	return false
}

// sureToFollow reports whether a pod that m seeks is sure to land somewhere, and m to find room beside it there.
func (r *rehearsal) sureToFollow(m *mover) bool {
	return slices.ContainsFunc(r.mates(m), func(mate *mover) bool {
		if mate.unscheduled || mate.fate != placed || len(mate.seeks) > 0 || r.queued(mate) || r.behind(mate) {
			return false
		}
		unproved := mate.mayFit.Clone()
		if len(r.woken) == 0 {
			unproved.InPlaceDifference(r.roomForAll(m))
		}
		for at, more := unproved.NextSet(0); more; at, more = unproved.NextSet(at + 1) {
			beside := r.others()
			for _, rule := range m.seeks {
				beside.InPlaceIntersection(rule.topology.domainOf[at].mark(r.nodes.none(), true))
			}
			if r.steps -= len(r.movers); r.steps < 0 || !r.sureOfRoom(m, beside.Intersection(m.fitsAlone)) {
				return false
			}
			unproved.InPlaceDifference(beside)
		}
		return true
	})
}

// roomForAll returns the nodes that would still take the pod after all the others.
func (r *rehearsal) roomForAll(m *mover) nodeSet {
	set := m.fitsAlone.Clone()
	for _, d := range m.demands {
		total := demand{pool: d.pool}
		for _, other := range r.movers {
			total.amount += other.needs(d.pool)
			if clash, _ := m.clashes(other); clash && other != m {
				return r.nodes.none()
			}
		}
		set.InPlaceIntersection(r.nodes.withRoomFor(total))
	}
	return set
}

// behind reports whether a StatefulSet may put off the pod's replacement: by default, one starts its pods
// in order, each when those before it are Ready.
func (r *rehearsal) behind(m *mover) bool {
	ordinal, ordered := m.ordinal()
	return ordered && (m.workload.firstUnready < ordinal || slices.ContainsFunc(r.movers, func(other *mover) bool {
		earlier, _ := other.ordinal()
		if other.workload != m.workload || other.twins == m.twins || earlier >= ordinal {
			return false
		}
		return (*other.twins)[len(*other.twins)-1].fate != placed // any of the twins may be the one left over
	}))
}
