package drain

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// Budgets finds the disruption budgets that cover a pod.
type Budgets struct{ byNamespace map[string][]budget }

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

// IndexBudgets prepares the budgets of a server of that version.
func IndexBudgets(budgets []*policyv1.PodDisruptionBudget, server version.Version) Budgets {
	index := Budgets{map[string][]budget{}}
	for _, b := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		// An empty selector matches the whole namespace in policy/v1, and nothing before.
		if err != nil || (selector.Empty() && server.Before(version.New(1, 21))) {
			continue
		}
		index.byNamespace[b.Namespace] = append(index.byNamespace[b.Namespace], budget{b, selector})
	}
	return index
}

// Obstacle is a reason why the server would refuse to evict a pod now.
type Obstacle struct {
	// Permanent is true when waiting cannot help.
	Permanent bool
	What      string
	Remedy    string
}

// Obstacle returns nil when nothing stands in the way of the pod's eviction.
func (b Budgets) Obstacle(pod *corev1.Pod) *Obstacle {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodPending {
		return nil
	}
	var covering []budget
	var names []string
	for _, candidate := range b.byNamespace[pod.Namespace] {
		if candidate.selector.Matches(labels.Set(pod.Labels)) {
			covering, names = append(covering, candidate), append(names, kube.Ref(candidate))
		}
	}
	if len(covering) == 0 {
		return nil
	}
	status := covering[0].Status
	switch {
	case len(covering) > 1:
		return &Obstacle{
			Permanent: true,
			What:      fmt.Sprintf("%s is under more than one disruption budget (%s), so the server refuses to evict it", kube.Ref(pod), strings.Join(names, ", ")),
			Remedy:    "Narrow the budgets' selectors, or delete all but one.",
		}
	case status.DisruptionsAllowed > 0 || unhealthyMayGo(pod, covering[0]):
		return nil
	case status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods:
		return &Obstacle{
			Permanent: true,
			What:      fmt.Sprintf("%s is under the disruption budget %s, which needs %d of %d pods and so never lets one go", kube.Ref(pod), names[0], status.DesiredHealthy, status.ExpectedPods),
			Remedy:    fmt.Sprintf("Add a replica to %s, or loosen the budget %s.", WorkloadName(pod), names[0]),
		}
	}
	return &Obstacle{
		What:   fmt.Sprintf("%s is held by the disruption budget %s (%d healthy, %d needed)", kube.Ref(pod), names[0], status.CurrentHealthy, status.DesiredHealthy),
		Remedy: fmt.Sprintf("The drain waits until more pods under %s are Ready.", names[0]),
	}
}

func unhealthyMayGo(pod *corev1.Pod, b budget) bool {
	if kube.PodReady(pod) {
		return false
	}
	if policy := b.Spec.UnhealthyPodEvictionPolicy; policy != nil && *policy == policyv1.AlwaysAllow {
		return true
	}
	return b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}
