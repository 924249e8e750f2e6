package forecast

import (
	"cmp"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// pool is how much of one resource each node has left.
type pool struct {
	name corev1.ResourceName
	free []int64
	// ranked lists the nodes, roomiest first, and best[n] holds the first n of them.
	ranked []uint
	best   []nodeSet
}

// demand is a pod's request for one resource.
type demand struct {
	pool   *pool
	amount int64
}

func newPool(name corev1.ResourceName, nodes []*corev1.Node) *pool {
	p := &pool{name: name, free: make([]int64, len(nodes))}
	for i, node := range nodes {
		p.free[i] = p.amount(node.Status.Allocatable[name])
	}
	return p
}

func (p *pool) amount(q resource.Quantity) int64 {
	if p.name == corev1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

func (d demand) String() string {
	switch d.pool.name {
	case corev1.ResourcePods:
		return "a pod slot"
	case corev1.ResourceCPU:
		return resource.NewMilliQuantity(d.amount, resource.DecimalSI).String() + " cpu"
	}
	format := resource.DecimalSI
	if d.amount%1024 == 0 {
		format = resource.BinarySI
	}
	return resource.NewQuantity(d.amount, format).String() + " " + string(d.pool.name)
}

// withRoomFor returns the nodes that have that much left.
func (x *nodeIndex) withRoomFor(d demand) nodeSet {
	p := d.pool
	if p.best == nil {
		p.ranked = slices.SortedFunc(x.none().SetAll().EachSet(), func(a, b uint) int { return cmp.Compare(p.free[b], p.free[a]) })
		p.best = []nodeSet{x.none()}
		for i, at := range p.ranked {
			p.best = append(p.best, p.best[i].Clone().Set(at))
		}
	}
	return p.best[sort.Search(len(p.ranked), func(i int) bool { return p.free[p.ranked[i]] < d.amount })]
}
