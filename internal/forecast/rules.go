package forecast

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// rule is one term of required pod affinity or anti-affinity, shared by all the pods that state it.
type rule struct {
	scope
	topologyKey string
	topology    *topology
	// matched are the pods that it selects, and shunning those that state it as anti-affinity.
	matched, shunning census
	// waiting are the unscheduled pods that state it or that it selects.
	waiting []*pod
}

// scope is the pods that a term is about.
type scope struct {
	selector labels.Selector
	// namespaces is nil for all of them.
	namespaces []string
	// vague is true when it picks namespaces by labels, which the snapshot does not have.
	vague bool
}

func scopeOf(term corev1.PodAffinityTerm, own string) scope {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil {
		selector = labels.Nothing()
	}
	switch picker := term.NamespaceSelector; {
	case picker != nil:
		return scope{selector: selector, vague: len(picker.MatchLabels)+len(picker.MatchExpressions) > 0}
	case len(term.Namespaces) > 0:
		return scope{selector: selector, namespaces: slices.Compact(slices.Sorted(slices.Values(term.Namespaces)))}
	}
	return scope{selector: selector, namespaces: []string{own}}
}

// and returns the pods that are in both scopes.
func (s scope) and(other scope) scope {
	requirements, selects := other.selector.Requirements()
	both := scope{s.selector.Add(requirements...), other.namespaces, s.vague || other.vague}
	if !selects {
		both.selector = other.selector
	}
	if s.namespaces != nil {
		both.namespaces = slices.DeleteFunc(slices.Clone(s.namespaces), func(n string) bool { return !other.includes(n) })
	}
	return both
}

func (s scope) includes(namespace string) bool {
	return s.namespaces == nil || slices.Contains(s.namespaces, namespace)
}

// census counts pods by the domain that they are in.
type census struct {
	count map[*domain]int
	near  nodeSet
}

func (c *census) add(d *domain) {
	if c.count == nil {
		c.count = map[*domain]int{}
	}
	if d != nil {
		c.count[d]++
	}
}

// without returns the nodes that share a domain with one of the pods, once some have left one domain.
func (c *census) without(gone int, from *domain, nodes *nodeIndex) nodeSet {
	if c.near == nil {
		c.near = nodes.none()
		for d := range c.count {
			d.mark(c.near, true)
		}
	}
	if gone == 0 || c.count[from] > gone {
		return c.near
	}
	return from.mark(c.near.Clone(), false)
}

// indexRules fills in the pods' rules, and finds the pods that each rule selects.
func indexRules(pods []*pod, nodes *nodeIndex) {
	var rules []*rule
	stated, interned := map[string][]*rule{}, map[string]*rule{}
	intern := func(s scope, topologyKey string) *rule {
		_, selects := s.selector.Requirements()
		key := fmt.Sprint(s.namespaces == nil, s.namespaces, s.vague, selects, topologyKey, " ", s.selector)
		if interned[key] == nil {
			interned[key] = &rule{scope: s, topologyKey: topologyKey, topology: nodes.topology(topologyKey)}
			rules = append(rules, interned[key])
		}
		return interned[key]
	}
	// The scheduler looks for one pod that meets all the affinity terms, but heeds each anti-affinity term alone.
	parse := func(p *pod, terms []corev1.PodAffinityTerm, jointly bool) []*rule {
		encoded, _ := (&corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}).Marshal() // into memory, so it does not fail
		key := fmt.Sprintf("%t %s %s", jointly, p.Namespace, encoded)
		if stated[key] == nil {
			for _, term := range terms {
				s := scopeOf(term, p.Namespace)
				for i := 0; jointly && len(terms) > 1 && i < len(terms); i++ {
					s = s.and(scopeOf(terms[i], p.Namespace))
				}
				if r := intern(s, term.TopologyKey); !slices.Contains(stated[key], r) {
					stated[key] = append(stated[key], r)
				}
			}
		}
		return stated[key]
	}
	for _, p := range pods {
		if a := p.Spec.Affinity; a != nil && a.PodAffinity != nil {
			p.seeks = parse(p, a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, true)
		}
		if a := p.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
			p.shuns = parse(p, a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, false)
		}
	}
	byLabel := indexLabels(pods, rules)
	for _, r := range rules {
		for _, p := range byLabel.shortlist(r.scope) {
			if r.includes(p.Namespace) && r.selector.Matches(labels.Set(p.Labels)) {
				p.matches = append(p.matches, r)
			}
		}
	}
	for _, p := range pods {
		p.enrol()
	}
}

func (p *pod) enrol() {
	if p.unscheduled {
		for _, r := range slices.Concat(p.seeks, p.shuns, p.matches) {
			r.waiting = append(r.waiting, p)
		}
		return
	}
	for _, r := range p.matches {
		r.matched.add(r.topology.domainOf[p.at])
	}
	for _, r := range p.shuns {
		r.shunning.add(r.topology.domainOf[p.at])
	}
}

func (r *rule) String() string { return fmt.Sprintf("%q by %s", r.selector, r.topologyKey) }
