package forecast

import (
	"slices"

	"k8s.io/apimachinery/pkg/selection"
)

// labelIndex finds pods by namespace and label. An empty namespace or key stands for any.
type labelIndex map[podLabel][]*pod

type podLabel struct{ namespace, key, value string }

// indexLabels files the pods under just the labels that the rules ask about.
func indexLabels(pods []*pod, rules []*rule) labelIndex {
	index := labelIndex{}
	for _, r := range rules {
		for _, alternatives := range r.leads() {
			for _, l := range alternatives {
				index[l] = []*pod{}
			}
		}
	}
	file := func(p *pod, key, value string) {
		for _, l := range [...]podLabel{{p.Namespace, key, value}, {"", key, value}} {
			if filed, wanted := index[l]; wanted {
				index[l] = append(filed, p)
			}
		}
	}
	for _, p := range pods {
		file(p, "", "")
		for key, value := range p.Labels {
			file(p, key, value)
		}
	}
	return index
}

// leads returns lists of labels. A pod in the scope has a label from every one of the lists.
func (s scope) leads() [][]podLabel {
	within := func(key string, values ...string) (alternatives []podLabel) {
		namespaces := s.namespaces
		if namespaces == nil {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			for _, value := range values {
				alternatives = append(alternatives, podLabel{namespace, key, value})
			}
		}
		return alternatives
	}
	leads := [][]podLabel{within("", "")}
	requirements, _ := s.selector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.Equals || r.Operator() == selection.In {
			leads = append(leads, within(r.Key(), r.Values().List()...))
		}
	}
	return leads
}

// shortlist returns a few pods, among which are all of the scope's.
func (index labelIndex) shortlist(s scope) (pods []*pod) {
	size := func(alternatives []podLabel) (n int) {
		for _, l := range alternatives {
			n += len(index[l])
		}
		return n
	}
	for _, l := range slices.MinFunc(s.leads(), func(a, b []podLabel) int { return size(a) - size(b) }) {
		pods = append(pods, index[l]...)
	}
	return pods
}
