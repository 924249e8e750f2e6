package forecast

import (
	"strings"

	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// nodeSet holds nodes by their position in the snapshot. Those that an index returns are shared.
type nodeSet = *bitset.BitSet

// nodeIndex says which nodes meet a constraint, and works each answer out once.
type nodeIndex struct {
	all       []*corev1.Node
	position  map[string]uint
	reopening []string
	// byConditions is true for servers that look at a node's conditions and cordon, and not at taints that mirror them.
	byConditions bool
	// open are the nodes that take new pods, and shortOfMemory those that still refuse best-effort ones.
	open, shortOfMemory nodeSet
	// byTaints groups the nodes that carry the same taints.
	byTaints map[string][]uint

	topologies           map[string]*topology
	selected, tolerating map[string]nodeSet
}

func indexNodes(s Snapshot) *nodeIndex {
	x := &nodeIndex{
		all: s.Nodes, position: map[string]uint{}, reopening: s.Reopening, byConditions: s.Server.Before(version.New(1, 12)),
		byTaints: map[string][]uint{}, topologies: map[string]*topology{}, selected: map[string]nodeSet{}, tolerating: map[string]nodeSet{},
	}
	x.open, x.shortOfMemory = x.none(), x.none()
	for i, node := range s.Nodes {
		at := uint(i)
		x.position[node.Name] = at
		unfit := x.byConditions && kube.HasCondition(node, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable, "OutOfDisk")
		x.open.SetTo(at, kube.NodeReady(node) && !node.Spec.Unschedulable && !unfit)
		x.shortOfMemory.SetTo(at, x.byConditions && kube.HasCondition(node, corev1.NodeMemoryPressure))
		var taints strings.Builder
		for _, taint := range node.Spec.Taints {
			taints.WriteString(taint.ToString() + " ")
		}
		x.byTaints[taints.String()] = append(x.byTaints[taints.String()], at)
	}
	return x
}

func (x *nodeIndex) none() nodeSet { return bitset.New(uint(len(x.all))) }

// topology divides the nodes by the value of one label.
type topology struct {
	// domainOf is nil for a node without the label.
	domainOf []*domain
	byValue  map[string]*domain
	labelled nodeSet
	// wide is true when some domain has more than one node.
	wide bool
}

type domain struct{ nodes []uint }

func (x *nodeIndex) topology(key string) *topology {
	if t := x.topologies[key]; t != nil {
		return t
	}
	t := &topology{domainOf: make([]*domain, len(x.all)), byValue: map[string]*domain{}, labelled: x.none()}
	for i, node := range x.all {
		value, labelled := node.Labels[key]
		if !labelled {
			continue
		}
		if t.byValue[value] == nil {
			t.byValue[value] = &domain{}
		}
		d := t.byValue[value]
		d.nodes, t.domainOf[i] = append(d.nodes, uint(i)), d
		t.labelled.Set(uint(i))
		t.wide = t.wide || len(d.nodes) > 1
	}
	x.topologies[key] = t
	return t
}

// mark puts the domain's nodes into the set, or takes them out.
func (d *domain) mark(set nodeSet, in bool) nodeSet {
	if d != nil {
		for _, at := range d.nodes {
			set.SetTo(at, in)
		}
	}
	return set
}

// matching returns the nodes that a node affinity, of a pod or a volume, admits.
func (x *nodeIndex) matching(selector *corev1.NodeSelector) nodeSet {
	key, _ := selector.Marshal() // encoding into memory does not fail
	if set := x.selected[string(key)]; set != nil {
		return set
	}
	set, matcher := x.none(), nodeaffinity.NewLazyErrorNodeSelector(selector)
	for _, term := range selector.NodeSelectorTerms {
		for at := range x.shortlist(term).EachSet() {
			if match, _ := matcher.Match(x.all[at]); match { // for the scheduler too, a malformed term matches nothing
				set.Set(at)
			}
		}
	}
	x.selected[string(key)] = set
	return set
}

// shortlist spares a look at every node for terms that name a few, as that of each local volume does.
func (x *nodeIndex) shortlist(term corev1.NodeSelectorTerm) nodeSet {
	for _, field := range term.MatchFields {
		if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
			return x.none().Set(x.position[field.Values[0]])
		}
	}
	set := x.none().SetAll()
	for _, expression := range term.MatchExpressions {
		if expression.Operator == corev1.NodeSelectorOpIn {
			set.InPlaceIntersection(x.labelledAs(expression.Key, expression.Values...))
		}
	}
	return set
}

// labelledAs returns the nodes whose label has one of the values.
func (x *nodeIndex) labelledAs(key string, values ...string) nodeSet {
	name := "=" + key + "=" + strings.Join(values, ",")
	if x.selected[name] == nil {
		x.selected[name] = x.none()
		for _, value := range values {
			x.topology(key).byValue[value].mark(x.selected[name], true)
		}
	}
	return x.selected[name]
}

// toleratedBy returns the nodes whose taints do not keep the pod away.
func (x *nodeIndex) toleratedBy(pod *corev1.Pod) nodeSet {
	var key []byte
	for _, t := range pod.Spec.Tolerations {
		for _, part := range []string{t.Key, string(t.Operator), t.Value, string(t.Effect)} {
			key = append(append(key, part...), 0)
		}
	}
	if set := x.tolerating[string(key)]; set != nil {
		return set
	}
	set := x.none()
	for _, group := range x.byTaints {
		_, repelled := repelling(pod, x.all[group[0]].Spec.Taints)
		(&domain{group}).mark(set, !repelled)
	}
	x.tolerating[string(key)] = set
	return set
}

// repelling returns the first of the taints that keeps the pod away.
func repelling(pod *corev1.Pod, taints []corev1.Taint) (corev1.Taint, bool) {
	binding := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	return scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, pod.Spec.Tolerations, binding, true)
}
