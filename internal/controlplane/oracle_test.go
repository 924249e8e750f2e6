//go:build components

package controlplane

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"nodelift/internal/kube"
)

// This file drains a node for real and reads the outcome from the control plane. It knows nothing of where
// pods fit or of what budgets allow, and uses neither the forecast nor the package drain.

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.ConditionStatus {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i].Status
	}
	return corev1.ConditionUnknown
}

func ready(pod *corev1.Pod) bool { return condition(pod, corev1.PodReady) == corev1.ConditionTrue }

func where(pods []*corev1.Pod, keep func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !keep(pod) })
}

func bound(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }

func (w workload) owns(pod *corev1.Pod) bool { return pod.Labels["app"] == w.name }

func (c *cluster) budgets() []*policyv1.PodDisruptionBudget {
	return List[policyv1.PodDisruptionBudget](c.t, c.Plane, c.in("/apis/policy/v1", "poddisruptionbudgets"))
}

func (c *cluster) cordon(node string, cordoned bool) {
	must(c.t, c.Do(c.t.Context(), http.MethodPatch, "/api/v1/nodes/"+node, json.RawMessage(fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, cordoned)), nil))
}

// settle returns the pods once nothing more will happen by itself. The scheduler's "unschedulable" may be out of
// date, so such pods are deleted until it has refused their successors in a cluster that did not change meanwhile.
func (c *cluster) settle() []*corev1.Pod {
	for before := -1; ; {
		var pods []*corev1.Pod
		Await(c.t, "the controllers and the scheduler", func() bool {
			pods = List[corev1.Pod](c.t, c.Plane, c.in("/api/v1", "pods"))
			return c.atRest(pods)
		})
		placed := len(where(pods, bound))
		if placed == len(pods) || placed == before {
			Await(c.t, "the disruption controller", func() bool { return c.counted(pods) })
			return pods
		}
		before = placed
		for _, pod := range pods {
			if !bound(pod) {
				must(c.t, c.Remove(c.t.Context(), pod))
			}
		}
	}
}

func (c *cluster) atRest(pods []*corev1.Pod) bool {
	for _, pod := range pods {
		starting := bound(pod) && pod.Status.Phase == corev1.PodPending && pod.Annotations[PodState] != NeverStarts
		unjudged := !bound(pod) && condition(pod, corev1.PodScheduled) != corev1.ConditionFalse
		if pod.DeletionTimestamp != nil || starting || unjudged {
			return false
		}
	}
	return !slices.ContainsFunc(c.workloads, func(w workload) bool { return w.due(where(pods, w.owns)) })
}

// due reports whether the workload's controller is about to create or delete a pod.
func (w workload) due(pods []*corev1.Pod) bool {
	if !w.ordered {
		return w.kind != "Pod" && len(pods) != w.replicas
	}
	for ordinal := range w.replicas {
		i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == fmt.Sprint(w.name, "-", ordinal) })
		if i < 0 || !ready(pods[i]) {
			return i < 0
		}
	}
	return false
}

// counted reports whether every budget's status has caught up with the pods.
func (c *cluster) counted(pods []*corev1.Pod) bool {
	return !slices.ContainsFunc(c.budgets(), func(b *policyv1.PodDisruptionBudget) bool {
		healthy := 0
		for key, value := range b.Spec.Selector.MatchLabels { // there is one
			healthy = len(where(pods, func(pod *corev1.Pod) bool { return pod.Labels[key] == value && ready(pod) }))
		}
		return b.Status.ObservedGeneration < b.Generation || len(b.Status.DisruptedPods) > 0 || int(b.Status.CurrentHealthy) != healthy
	})
}

// drain evicts in a random order, round after round. It is stuck when a cluster at rest refuses every eviction.
func (c *cluster) drain(node string, pods []*corev1.Pod) (after []*corev1.Pod, refusals []string) {
	c.cordon(node, true)
	for {
		left := where(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
		c.random.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
		refusals = nil
		for _, pod := range left {
			switch err := c.API.Evict(c.t.Context(), pod); {
			case kube.HasStatus(err, http.StatusTooManyRequests), kube.HasStatus(err, http.StatusInternalServerError) && strings.Contains(err.Error(), "more than one"):
				refusals = append(refusals, pod.Name+": "+err.Error())
			default:
				must(c.t, err)
			}
		}
		if len(refusals) == len(left) {
			return pods, refusals
		}
		pods = c.settle()
	}
}
