package forecast

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	resources "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
)

// pod is what the scheduler needs to know of one.
type pod struct {
	*corev1.Pod
	// at is its node's position, unless it is unscheduled.
	at          uint
	unscheduled bool
	ready       bool
	demands     []demand
	// unadvertised is true if it got a resource that its node does not offer, as from a scheduler extender.
	// That one is not among the demands.
	unadvertised bool
	ports        []hostPort
	// seeks and shuns are its own required affinity and anti-affinity. matches are the rules that select it.
	seeks, shuns, matches []*rule
	// workload is nil for a pod that nothing would replace.
	workload *workload
}

// workload is the pods of one Deployment, StatefulSet or the like.
type workload struct {
	kind  string
	ready int
	// firstUnready is the lowest ordinal of a StatefulSet's pods that are not Ready.
	firstUnready int
}

// podIndex holds the pods that take up room, or wait for some. Those that are stopping will have gone.
type podIndex struct {
	nodes *nodeIndex
	// on holds all of a node's pods, as the snapshot has them.
	on             map[string][]*corev1.Pod
	of             map[*corev1.Pod]*pod
	pools          map[corev1.ResourceName]*pool
	portsInUse     map[portNumber]map[string]nodeSet
	workloads      map[workloadKey]*workload
	claimants      map[types.NamespacedName]int
	lowestPriority int32
}

type workloadKey struct{ kind, name string }

func indexPods(s Snapshot, nodes *nodeIndex) *podIndex {
	x := &podIndex{
		nodes: nodes, on: s.PodsOn, of: map[*corev1.Pod]*pod{}, pools: map[corev1.ResourceName]*pool{}, portsInUse: map[portNumber]map[string]nodeSet{},
		workloads: map[workloadKey]*workload{}, claimants: map[types.NamespacedName]int{}, lowestPriority: math.MaxInt32,
	}
	var all []*pod
	scratch := corev1.ResourceList{}
	add := func(object *corev1.Pod, node string) {
		if object.DeletionTimestamp != nil || kube.PodFinished(object) {
			return
		}
		at, bound := nodes.position[node]
		p := &pod{Pod: object, at: at, unscheduled: !bound, ready: kube.PodReady(object), demands: x.demands(object, scratch), ports: hostPorts(object)}
		x.of[object], all = p, append(all, p)
		x.join(p)
		if bound {
			x.seat(p)
		}
	}
	for _, node := range s.Nodes {
		for _, object := range s.PodsOn[node.Name] {
			add(object, node.Name)
		}
	}
	for _, object := range s.PodsOn[""] {
		add(object, object.Status.NominatedNodeName) // the scheduler keeps room for it there
	}
	indexRules(all, nodes)
	return x
}

func (x *podIndex) demands(object *corev1.Pod, scratch corev1.ResourceList) []demand {
	// Only during a resize can a pod hold more than its spec requests, and looking costs three times as much.
	resizing := object.Status.Resize != "" || slices.ContainsFunc(object.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodResizePending || c.Type == corev1.PodResizeInProgress
	})
	requests := resources.PodRequests(object, resources.PodResourcesOptions{Reuse: scratch, UseStatusResources: resizing})
	demands := append(make([]demand, 0, len(requests)+1), demand{x.pool(corev1.ResourcePods), 1})
	for name, quantity := range requests {
		if p := x.pool(name); !quantity.IsZero() {
			demands = append(demands, demand{p, p.amount(quantity)})
		}
	}
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(a.pool.name, b.pool.name) })
	return demands
}

func (x *podIndex) pool(name corev1.ResourceName) *pool {
	if x.pools[name] == nil {
		x.pools[name] = newPool(name, x.nodes.all)
	}
	return x.pools[name]
}

func (x *podIndex) join(p *pod) {
	if !drain.Recreated(p.Pod) {
		return
	}
	key := workloadKey{kube.Controller(p.Pod).Kind, drain.WorkloadName(p.Pod)}
	if p.workload = x.workloads[key]; p.workload == nil {
		p.workload = &workload{kind: key.kind, firstUnready: math.MaxInt}
		x.workloads[key] = p.workload
	}
	if p.ready {
		p.workload.ready++
	} else if ordinal, ordered := p.ordinal(); ordered {
		p.workload.firstUnready = min(p.workload.firstUnready, ordinal)
	}
}

func (x *podIndex) seat(p *pod) {
	p.demands = slices.DeleteFunc(p.demands, func(d demand) bool {
		_, offered := x.nodes.all[p.at].Status.Allocatable[d.pool.name]
		p.unadvertised = p.unadvertised || !offered
		return !offered
	})
	for _, d := range p.demands {
		d.pool.free[p.at] -= d.amount
	}
	for _, port := range p.ports {
		if x.portsInUse[port.portNumber] == nil {
			x.portsInUse[port.portNumber] = map[string]nodeSet{}
		}
		byAddress := x.portsInUse[port.portNumber]
		if byAddress[port.address] == nil {
			byAddress[port.address] = x.nodes.none()
		}
		byAddress[port.address].Set(p.at)
	}
	for claim := range claims(p.Pod) {
		x.claimants[claim]++
	}
	x.lowestPriority = min(x.lowestPriority, scheduling.PodPriority(p.Pod))
}

// ordinal returns the pod's number in its StatefulSet.
func (p *pod) ordinal() (int, bool) {
	if p.workload == nil || p.workload.kind != "StatefulSet" {
		return 0, false
	}
	ordinal, err := strconv.Atoi(p.Name[strings.LastIndex(p.Name, "-")+1:])
	return ordinal, err == nil
}

func (p *pod) needs(of *pool) int64 {
	for _, d := range p.demands {
		if d.pool == of {
			return d.amount
		}
	}
	return 0
}

func (x *podIndex) mayPreempt(p *pod) bool {
	policy := p.Spec.PreemptionPolicy
	return scheduling.PodPriority(p.Pod) > x.lowestPriority && (policy == nil || *policy != corev1.PreemptNever)
}
