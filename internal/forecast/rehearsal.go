package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"nodelift/internal/drain"
)

// rehearsal is the working state of one node's forecast.
type rehearsal struct {
	*Forecaster
	at      uint
	leaving []*corev1.Pod
	// closed holds the node, and any others that are out at the same time.
	closed nodeSet
	// evicted are the leaving pods that are not yet stopping, and movers those of them that get a replacement.
	evicted, movers []*mover
	// woken are unscheduled pods that the drain may let in, and that then compete for the same room.
	woken []*mover
	// matchedGone and shunningGone count what each rule's censuses lose.
	matchedGone, shunningGone map[*rule]int
	// queues holds the evicted pods by the budget that they wait for.
	queues map[*policyv1.PodDisruptionBudget][]*mover
	steps  int
}

// mover is a pod that needs a new node.
type mover struct {
	*pod
	budget *policyv1.PodDisruptionBudget
	gaps   []string
	// fits are the nodes that would take it if nothing else moved, and fitsAlone those that would but for pod affinity.
	// mayFit adds those that the pods it seeks may open up as they move.
	fits, fitsAlone, mayFit nodeSet
	// twins are the movers that are interchangeable with it, itself included, and rank is its place among them.
	twins *[]*mover
	rank  int
	fate  fate
	// reason says why the fate is not placed.
	reason reason
}

func (f *Forecaster) rehearse(at uint) *rehearsal {
	r := f.begin(at)
	r.wake()
	r.settle()
	return r
}

// begin evicts the node's pods.
func (f *Forecaster) begin(at uint) *rehearsal {
	r := &rehearsal{
		Forecaster: f, at: at, closed: f.nodes.none().Set(at), leaving: drain.Leaving(f.pods.on[f.nodes.all[at].Name]), steps: searchSteps,
		matchedGone: map[*rule]int{}, shunningGone: map[*rule]int{}, queues: map[*policyv1.PodDisruptionBudget][]*mover{},
	}
	for _, object := range r.leaving {
		if p := f.pods.of[object]; p != nil {
			r.evict(&mover{pod: p, budget: f.budgets.Gate(object)})
		}
	}
	return r
}

// settle finds out what becomes of each mover.
func (r *rehearsal) settle() {
	for _, m := range slices.Concat(r.movers, r.woken) {
		r.survey(m)
	}
	r.woken = slices.DeleteFunc(r.woken, func(m *mover) bool { return m.mayFit.None() })
	for i, m := range r.movers {
		m.twins = new([]*mover)
		if j := slices.IndexFunc(r.movers[:i], m.interchangeable); j >= 0 {
			m.twins = r.movers[j].twins
		}
		m.rank, *m.twins = len(*m.twins), append(*m.twins, m)
	}
	r.judge()
}

func (r *rehearsal) evict(m *mover) {
	r.evicted = append(r.evicted, m)
	if m.workload != nil {
		r.movers, m.gaps = append(r.movers, m), r.gaps(m.pod)
	} else {
		m.fate, m.reason = homeless, unreplaced
	}
	if m.budget != nil {
		r.queues[m.budget] = append(r.queues[m.budget], m)
	}
	for _, rule := range m.matches {
		r.matchedGone[rule]++
	}
	for _, rule := range m.shuns {
		r.shunningGone[rule]++
	}
}

// wake finds the unscheduled pods whose affinity or anti-affinity the drain bears on.
func (r *rehearsal) wake() {
	seen := map[*pod]bool{}
	for _, m := range r.evicted {
		for _, rule := range slices.Concat(m.matches, m.shuns) {
			for _, p := range rule.waiting {
				// A sibling that takes the replacement's place serves just as well.
				if !seen[p] && (p.workload == nil || p.workload != m.workload) {
					seen[p], r.woken = true, append(r.woken, &mover{pod: p})
				}
			}
		}
	}
}

func (m *mover) interchangeable(other *mover) bool {
	return m.workload == other.workload && m.ready == other.ready && m.budget == other.budget &&
		slices.Equal(m.demands, other.demands) && slices.Equal(m.ports, other.ports) &&
		slices.Equal(m.seeks, other.seeks) && slices.Equal(m.shuns, other.shuns) && slices.Equal(m.matches, other.matches) &&
		m.fitsAlone.Equal(other.fitsAlone)
}

// queued reports whether the pod may have to wait for the replacement of another before it is evicted.
func (r *rehearsal) queued(m *mover) bool {
	return m.budget != nil && len(r.queues[m.budget]) > int(m.budget.Status.DisruptionsAllowed)
}
