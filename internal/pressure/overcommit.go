package pressure

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resources "k8s.io/component-helpers/resource"

	"nodelift/internal/kube"
	"nodelift/internal/words"
)

const (
	// Limits somewhat above allocatable are ordinary: pods seldom peak together.
	toleratedLimitPercent = 150
	// Every node runs a few best-effort agents.
	fewBestEffortPods = 10
	// The scheduler assumes this much, when it ranks nodes, for a container that requests nothing.
	assumedUse = 200 << 20
)

var qosClasses = []corev1.PodQOSClass{corev1.PodQOSGuaranteed, corev1.PodQOSBurstable, corev1.PodQOSBestEffort}

// demand is the memory that some pods ask for.
type demand struct {
	pods, unlimited  int
	requests, limits int64
}

func demandOf(pod *corev1.Pod) demand {
	requests, limits := resources.PodRequests(pod, resources.PodResourcesOptions{}), resources.PodLimits(pod, resources.PodResourcesOptions{})
	d := demand{pods: 1, requests: requests.Memory().Value(), limits: limits.Memory().Value()}
	if d.limits == 0 {
		d.unlimited = 1
	}
	return d
}

func (d demand) plus(other demand) demand {
	return demand{d.pods + other.pods, d.unlimited + other.unlimited, d.requests + other.requests, d.limits + other.limits}
}

// load is what a node's pods ask of its memory.
type load struct {
	allocatable int64
	total       demand
	byClass     map[corev1.PodQOSClass]demand
}

func loadOf(node *corev1.Node, pods []*corev1.Pod) load {
	l := load{allocatable: node.Status.Allocatable.Memory().Value(), byClass: map[corev1.PodQOSClass]demand{}}
	for _, pod := range pods {
		if kube.PodFinished(pod) {
			continue
		}
		// A pod whose class has not been reported yet goes by its memory alone.
		d, likely := demandOf(pod), corev1.PodQOSBurstable
		if d.requests+d.limits == 0 {
			likely = corev1.PodQOSBestEffort
		}
		class := cmp.Or(pod.Status.QOSClass, likely)
		l.total, l.byClass[class] = l.total.plus(d), l.byClass[class].plus(d)
	}
	return l
}

func (l load) overcommit() (reasons []string) {
	if l.allocatable <= 0 {
		return nil
	}
	if l.total.requests > l.allocatable {
		reasons = append(reasons, "Requests are above allocatable, so a restarted kubelet will turn some pods away.")
	}
	if l.percent(l.total.limits) > toleratedLimitPercent {
		reasons = append(reasons, fmt.Sprintf("Limits add up to %d%% of allocatable.", l.percent(l.total.limits)))
	}
	unrequested := l.allocatable - l.total.requests
	if bestEffort := l.byClass[corev1.PodQOSBestEffort].pods; bestEffort > fewBestEffortPods && int64(bestEffort)*assumedUse > unrequested {
		reasons = append(reasons, fmt.Sprintf("%d best-effort pods share the %s that no pod requests, under %s each.",
			bestEffort, words.Bytes(unrequested), words.Bytes(assumedUse)))
	}
	return reasons
}

func (l load) percent(bytes int64) int64 { return int64(float64(bytes) * 100 / float64(l.allocatable)) }

func (l load) describe() []string {
	if l.allocatable <= 0 {
		return []string{"The Node reports no allocatable memory."}
	}
	lines := []string{fmt.Sprintf("allocatable memory %s: %d%% requested, limits %d%%",
		words.Bytes(l.allocatable), l.percent(l.total.requests), l.percent(l.total.limits))}
	for _, class := range qosClasses {
		d := l.byClass[class]
		if d.pods == 0 {
			continue
		}
		line := fmt.Sprintf("%s: %s", class, words.Count(d.pods, "pod"))
		if class != corev1.PodQOSBestEffort {
			line += fmt.Sprintf(", requests %s, limits %s", words.Bytes(d.requests), words.Bytes(d.limits))
		}
		if class == corev1.PodQOSBurstable && d.unlimited > 0 {
			line += fmt.Sprintf(", %d without a limit", d.unlimited)
		}
		lines = append(lines, line)
	}
	return lines
}
