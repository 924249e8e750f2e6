package forecast

import (
	"cmp"
	"slices"
	"sync"
)

// searchSteps bounds the search for one node's pods. A question that is still open then counts as a doubt.
const searchSteps = 20_000

// clashes reports whether two pods cannot share a node, and whether they cannot even share a wider domain.
func (m *mover) clashes(other *mover) (clash, wide bool) {
	for _, pair := range [...][2]*mover{{m, other}, {other, m}} {
		for _, rule := range pair[0].shuns {
			if !rule.vague && slices.Contains(pair[1].matches, rule) {
				clash, wide = true, wide || rule.topology.wide
			}
		}
	}
	return clash || slices.ContainsFunc(m.ports, func(p hostPort) bool { return slices.ContainsFunc(other.ports, p.clashes) }), wide
}

// contest asks whether the other pods can be placed so that no node is left for one.
type contest struct {
	// needs holds the pod's requests, then a zero for each resource that only rivals request.
	needs  []demand
	rivals []rival
	nodes  []uint
	steps  *int

	// These only spare allocations: on a large cluster their garbage would be as large as the snapshot.
	movers  []*mover
	takes   []int64
	weighed []weighed
	shares  []float64
}

type weighed struct {
	at     uint
	shares []float64
	total  float64
}

// contests are reused from one question to the next.
var contests = sync.Pool{New: func() any { return new(contest) }}

// sized returns a slice of that length, in the old one's memory if it fits. Its content is undefined.
func sized[T any](old []T, length int) []T { return slices.Grow(old[:0], length)[:length] }

type rival struct {
	*mover
	clash bool
	// takes is how much it requests of each resource in needs.
	takes []int64
	taken bool
}

// sureOfRoom reports whether one of the nodes is left for the pod, wherever the others go.
// Of interchangeable pods, the nth to be placed competes only with those before it.
func (r *rehearsal) sureOfRoom(m *mover, nodes nodeSet) bool {
	c := contests.Get().(*contest)
	defer contests.Put(c)
	c.movers = sized(c.movers, len(r.movers)+len(r.woken))
	rivals := c.movers[:0]
	for _, group := range [...][]*mover{r.movers, r.woken} {
		for _, other := range group {
			if other.twins == m.twins && other.rank >= m.rank {
				continue
			}
			if _, wide := m.clashes(other); wide && other.mayFit.Any() {
				return false
			}
			rivals = append(rivals, other)
		}
	}
	if count := int(nodes.Count()); count == 0 || count > len(rivals) { // each can spoil one node at most
		return count > 0
	}
	c.needs, c.rivals, c.nodes, c.steps = append(c.needs[:0], m.demands...), c.rivals[:0], slices.AppendSeq(c.nodes[:0], nodes.EachSet()), &r.steps
	rivals = slices.DeleteFunc(rivals, func(other *mover) bool { return !slices.ContainsFunc(c.nodes, other.mayFit.Test) })
	for _, other := range rivals {
		for _, d := range other.demands {
			if !slices.ContainsFunc(c.needs, func(need demand) bool { return need.pool == d.pool }) {
				c.needs = append(c.needs, demand{pool: d.pool})
			}
		}
	}
	c.takes = sized(c.takes, len(rivals)*len(c.needs))
	takes := c.takes[:0]
	for _, other := range rivals {
		for _, d := range c.needs {
			takes = append(takes, other.needs(d.pool))
		}
		clash, _ := m.clashes(other)
		c.rivals = append(c.rivals, rival{mover: other, clash: clash, takes: takes[len(takes)-len(c.needs):]})
	}
	return c.tooFewRivals() || !c.canSpoil(0)
}

// tooFewRivals is a quick proof of room. It weighs each rival by the share of a node's spare room that it would
// fill; spoiling n nodes takes a weight of n. It also sorts the nodes, hardest to spoil first.
func (c *contest) tooFewRivals() bool {
	c.weighed, c.shares = sized(c.weighed, len(c.nodes)), sized(c.shares, len(c.nodes)*len(c.rivals))
	nodes, shares := c.weighed, c.shares
	for i, at := range c.nodes {
		nodes[i] = weighed{at: at, shares: shares[i*len(c.rivals):][:len(c.rivals)]}
		for j := range c.rivals {
			nodes[i].shares[j] = c.share(&c.rivals[j], at)
			nodes[i].total += nodes[i].shares[j]
		}
	}
	slices.SortFunc(nodes, func(a, b weighed) int { return cmp.Compare(a.total, b.total) })
	const rounding = 1e-9
	greatest := make([]float64, len(c.rivals))
	for i, node := range nodes {
		c.nodes[i] = node.at
		weight := 0.0
		for j, share := range node.shares {
			greatest[j] = max(greatest[j], share)
			weight += greatest[j]
		}
		if weight < float64(i+1)-rounding {
			return true
		}
	}
	return false
}

func (c *contest) share(r *rival, at uint) (share float64) {
	switch {
	case !r.mayFit.Test(at):
		return 0
	case r.clash:
		return 1
	}
	for i, d := range c.needs {
		if d.amount > 0 {
			share = max(share, float64(r.takes[i])/float64(d.pool.free[at]-d.amount+1))
		}
	}
	return min(share, 1)
}

// canSpoil searches for a way to fill the nodes from this one on with the rivals that are left.
func (c *contest) canSpoil(node int) bool {
	if node == len(c.nodes) {
		return true
	}
	free := make([]int64, len(c.needs))
	for i, d := range c.needs {
		free[i] = max(0, d.pool.free[c.nodes[node]]) // a node may be overcommitted in what the pod does not request
	}
	return c.canFill(node, 0, free)
}

// canFill tries each set of rivals, from the first on, that leaves too little of the node's free room.
func (c *contest) canFill(node, first int, free []int64) bool {
	var tried *[]*mover
	for i := first; i < len(c.rivals); i++ {
		r := &c.rivals[i]
		if *c.steps--; *c.steps < 0 {
			return true
		}
		if r.taken || (tried != nil && r.twins == tried) || !r.mayFit.Test(c.nodes[node]) {
			continue
		}
		tried, r.taken = r.twins, true
		fits, full := true, r.clash
		for j, d := range c.needs {
			free[j] -= r.takes[j]
			fits, full = fits && free[j] >= 0, full || free[j] < d.amount
		}
		if fits && ((full && c.canSpoil(node+1)) || (!full && c.canFill(node, i+1, free))) {
			return true
		}
		for j := range free {
			free[j] += r.takes[j]
		}
		r.taken = false
	}
	return false
}
