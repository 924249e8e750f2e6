package control

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"nodelift/internal/practice/api"
)

// schedule binds each waiting pod to the node that fits with the fewest of its siblings, then the fewest pods.
func (m *Manager) schedule() {
	placed := map[string][]*corev1.Pod{}
	for _, pod := range m.Store.Pods.List() {
		if !api.PodFinished(pod) && pod.DeletionTimestamp == nil {
			placed[pod.Spec.NodeName] = append(placed[pod.Spec.NodeName], pod)
		}
	}
	for _, pod := range placed[""] {
		best, lowest, obstacles := "", 0, map[string]int{}
		for _, node := range m.Store.Nodes.List() {
			if why := obstacle(pod, node, placed[node.Name]); why != "" {
				obstacles[why]++
			} else if load := crowding(pod, placed[node.Name]); best == "" || load < lowest {
				best, lowest = node.Name, load
			}
		}
		if best == "" {
			m.markUnschedulable(pod, obstacles)
			continue
		}
		placed[best] = append(placed[best], pod)
		m.Store.Pods.Edit(pod.Namespace, pod.Name, func(p *corev1.Pod) {
			// A node that was cordoned meanwhile gets nothing; the next pass tries again.
			if node, err := m.Store.Nodes.Get("", best); err == nil && !node.Spec.Unschedulable {
				p.Spec.NodeName = best
				p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}}
			}
		})
	}
}

func obstacle(pod *corev1.Pod, node *corev1.Node, neighbours []*corev1.Pod) string {
	switch ready := api.ReadyCondition(node); {
	case node.Spec.Unschedulable:
		return "were unschedulable"
	case ready == nil || ready.Status != corev1.ConditionTrue:
		return "were not ready"
	case !labels.ValidatedSetSelector(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)):
		return "didn't match node selector"
	case slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return repels(taint, pod) }):
		return "had taints that the pod didn't tolerate"
	}
	for _, port := range hostPorts(pod) {
		if slices.ContainsFunc(neighbours, func(other *corev1.Pod) bool { return slices.Contains(hostPorts(other), port) }) {
			return "didn't have free ports for the requested pod ports"
		}
	}
	return ""
}

func repels(taint corev1.Taint, pod *corev1.Pod) bool {
	return taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == taint.Key) && (t.Effect == "" || t.Effect == taint.Effect) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
	})
}

func hostPorts(pod *corev1.Pod) (ports []int32) {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, port.HostPort)
			}
		}
	}
	return ports
}

func crowding(pod *corev1.Pod, neighbours []*corev1.Pod) int {
	const siblingWeight = 100
	load := len(neighbours)
	for _, other := range neighbours {
		if pod.GenerateName != "" && other.GenerateName == pod.GenerateName {
			load += siblingWeight
		}
	}
	return load
}

func (m *Manager) markUnschedulable(pod *corev1.Pod, obstacles map[string]int) {
	var reasons []string
	for _, why := range slices.Sorted(maps.Keys(obstacles)) {
		reasons = append(reasons, fmt.Sprintf("%d node(s) %s", obstacles[why], why))
	}
	message := fmt.Sprintf("0/%d nodes are available: %s.", len(m.Store.Nodes.List()), strings.Join(reasons, ", "))
	m.Store.Pods.Edit(pod.Namespace, pod.Name, func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message,
		}}
	})
}
