package eviction

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/kube"
	"nodelift/internal/words"
)

const (
	// Limits somewhat above allocatable are ordinary: pods seldom peak together.
	toleratedLimitPercent = 150
	// Every node runs a few best-effort agents.
	fewBestEffortPods = 10
	// The scheduler assumes this much, when it ranks nodes, for a container that requests nothing.
	assumedUse = 200 * mebibyte
)

var qosClasses = []corev1.PodQOSClass{corev1.PodQOSGuaranteed, corev1.PodQOSBurstable, corev1.PodQOSBestEffort}

// demand is the memory that some pods ask for.
type demand struct {
	pods, unlimited  int
	requests, limits int64
}

func (d demand) with(pod *corev1.Pod) demand {
	requests := memoryOf(pod, func(r corev1.ResourceRequirements) corev1.ResourceList { return r.Requests })
	limits := memoryOf(pod, func(r corev1.ResourceRequirements) corev1.ResourceList { return r.Limits })
	if limits == 0 {
		d.unlimited++
	}
	return demand{d.pods + 1, d.unlimited, d.requests + requests, d.limits + limits}
}

// memoryOf counts as the scheduler does: sidecars run beside the containers, other init containers before them.
func memoryOf(pod *corev1.Pod, side func(corev1.ResourceRequirements) corev1.ResourceList) int64 {
	bytes := func(r corev1.ResourceRequirements) int64 {
		amounts := side(r)
		return amounts.Memory().Value()
	}
	var running, starting int64
	for _, container := range pod.Spec.InitContainers {
		if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			running += bytes(container.Resources)
		} else {
			starting = max(starting, running+bytes(container.Resources))
		}
	}
	for _, container := range pod.Spec.Containers {
		running += bytes(container.Resources)
	}
	total := max(running, starting)
	if whole := pod.Spec.Resources; whole != nil && bytes(*whole) > 0 {
		total = bytes(*whole)
	}
	if total == 0 {
		return 0
	}
	return total + pod.Spec.Overhead.Memory().Value()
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
		if !kube.PodFinished(pod) {
			class := classOf(pod)
			l.total, l.byClass[class] = l.total.with(pod), l.byClass[class].with(pod)
		}
	}
	return l
}

// classOf goes by memory alone for a pod whose class has not been reported yet.
func classOf(pod *corev1.Pod) corev1.PodQOSClass {
	switch d := (demand{}).with(pod); {
	case pod.Status.QOSClass != "":
		return pod.Status.QOSClass
	case d.requests+d.limits == 0:
		return corev1.PodQOSBestEffort
	}
	return corev1.PodQOSBurstable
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
