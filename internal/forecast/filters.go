package forecast

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// filter is one of the scheduler's tests, as the nodes that pass it or that fail it.
type filter struct {
	kind   filterKind
	nodes  nodeSet
	barred bool
	// subject is the label, volume, port, request or rule that it is about.
	subject any
}

// filterKind completes the words "3 nodes", with %v for the filter's subject.
type filterKind string

const (
	notOpen      filterKind = "cordoned, not Ready or under pressure"
	wrongLabel   filterKind = "without the label %v"
	wrongNode    filterKind = "outside its node affinity"
	noVolume     filterKind = "out of reach of its volume %v"
	tainted      filterKind = "with a taint that it does not tolerate"
	portTaken    filterKind = "with host port %v taken"
	noRoom       filterKind = "without %v to spare"
	shunned      filterKind = "ruled out by its anti-affinity to %v"
	shunning     filterKind = "ruled out by other pods' anti-affinity to %v"
	withoutMates filterKind = "ruled out by its affinity to %v"
)

func (f filter) apply(set nodeSet) {
	if f.barred {
		set.InPlaceDifference(f.nodes)
	} else {
		set.InPlaceIntersection(f.nodes)
	}
}

// pins returns the filters that tie a pod to nodes by what they are, whatever runs on them.
func (f *Forecaster) pins(p *pod) (filters []filter) {
	for _, key := range slices.Sorted(maps.Keys(p.Spec.NodeSelector)) {
		value := p.Spec.NodeSelector[key]
		filters = append(filters, filter{kind: wrongLabel, nodes: f.nodes.labelledAs(key, value), subject: key + "=" + value})
	}
	if a := p.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		filters = append(filters, filter{kind: wrongNode, nodes: f.nodes.matching(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)})
	}
	for claim := range claims(p.Pod) {
		if volume := f.storage[claim]; volume != nil {
			filters = append(filters, filter{kind: noVolume, nodes: f.nodes.reaching(volume), subject: volume.Name})
		}
	}
	return filters
}

// filters returns all the tests but pod affinity, for the time when the node's pods have left it.
func (r *rehearsal) filters(p *pod) []filter {
	filters := slices.Grow(r.pins(p), 3+len(p.ports)+len(p.shuns)+len(p.demands))
	filters = append(filters, filter{kind: notOpen, nodes: r.nodes.open}, filter{kind: tainted, nodes: r.nodes.toleratedBy(p.Pod)})
	if p.Status.QOSClass == corev1.PodQOSBestEffort {
		filters = append(filters, filter{kind: notOpen, nodes: r.nodes.shortOfMemory, barred: true})
	}
	for _, port := range p.ports {
		taken := r.nodes.none()
		for address, nodes := range r.pods.portsInUse[port.portNumber] {
			if port.clashes(hostPort{port.portNumber, address}) {
				taken.InPlaceUnion(nodes)
			}
		}
		filters = append(filters, filter{kind: portTaken, nodes: taken, barred: true, subject: port.portNumber})
	}
	for rule := range modelled(p.shuns) {
		filters = append(filters, filter{kind: shunned, nodes: r.nearMatched(rule), barred: true, subject: rule})
	}
	for rule := range modelled(p.matches) {
		near := rule.shunning.without(r.shunningGone[rule], rule.topology.domainOf[r.at], r.nodes)
		filters = append(filters, filter{kind: shunning, nodes: near, barred: true, subject: rule})
	}
	for i, d := range p.demands {
		filters = append(filters, filter{kind: noRoom, nodes: r.nodes.withRoomFor(d), subject: &p.demands[i]})
	}
	return filters
}

// affinityFilters keep the pod near those that it seeks and that stay where they are.
func (r *rehearsal) affinityFilters(p *pod) (filters []filter) {
	for rule := range modelled(p.seeks) {
		filters = append(filters, filter{kind: withoutMates, nodes: r.nearMatched(rule), subject: rule})
	}
	return filters
}

func (r *rehearsal) nearMatched(rule *rule) nodeSet {
	return rule.matched.without(r.matchedGone[rule], rule.topology.domainOf[r.at], r.nodes)
}

func modelled(rules []*rule) iter.Seq[*rule] {
	return func(yield func(*rule) bool) {
		for _, r := range rules {
			if !r.vague && !yield(r) {
				return
			}
		}
	}
}

// others returns a new set of every node but the drained ones.
func (r *rehearsal) others() nodeSet { return r.closed.Complement() }

// survey finds the nodes that would take the pod.
func (r *rehearsal) survey(m *mover) {
	m.fitsAlone = r.others()
	for _, f := range r.filters(m.pod) {
		f.apply(m.fitsAlone)
	}
	m.fits, m.mayFit = m.fitsAlone, m.fitsAlone
	affinity := r.affinityFilters(m.pod)
	if len(affinity) == 0 {
		return
	}
	m.fits, m.mayFit = m.fitsAlone.Clone(), m.fitsAlone.Clone()
	mates := r.mates(m)
	// The first of a group that seeks itself may go anywhere.
	first := slices.Contains(m.matches, m.seeks[0]) && !slices.ContainsFunc(affinity, func(f filter) bool { return f.nodes.Any() })
	for i, rule := range m.seeks {
		m.fitsAlone.InPlaceIntersection(rule.topology.labelled)
		affinity[i].apply(m.fits)
		// Pods count for affinity until they have stopped.
		m.mayFit.InPlaceIntersection(rule.topology.domainOf[r.at].mark(affinity[i].nodes.Clone(), true))
	}
	switch {
	case first && len(mates) == 0:
		m.fits, m.mayFit = m.fitsAlone, m.fitsAlone
	case first || len(mates) > 0:
		m.mayFit = m.fitsAlone
	case r.matchedGone[m.seeks[0]] == 0:
		m.mayFit = m.fits
	}
}

// mates returns the other movers that the pod's affinity seeks. All its terms select the same pods.
func (r *rehearsal) mates(m *mover) (mates []*mover) {
	for _, other := range slices.Concat(r.movers, r.woken) {
		if other != m && len(m.seeks) > 0 && slices.Contains(other.matches, m.seeks[0]) {
			mates = append(mates, other)
		}
	}
	return mates
}
