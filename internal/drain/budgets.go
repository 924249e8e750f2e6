package drain

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// Budgets finds the disruption budgets that cover a pod.
type Budgets struct {
	server  version.Version
	byLabel map[label][]budget
}

// label is one that a budget demands of its pods. A budget that demands none is filed under its namespace alone.
type label struct{ namespace, key, value string }

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

// IndexBudgets prepares the budgets of a server of that version.
func IndexBudgets(budgets []*policyv1.PodDisruptionBudget, server version.Version) Budgets {
	index := Budgets{server, map[label][]budget{}}
	for _, b := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		// An empty selector matches the whole namespace in policy/v1, and nothing before.
		if err != nil || b.Spec.Selector == nil || (selector.Empty() && server.Before(version.New(1, 21))) {
			continue
		}
		rarest := label{namespace: b.Namespace}
		for key, value := range b.Spec.Selector.MatchLabels {
			if l := (label{b.Namespace, key, value}); rarest.key == "" || len(index.byLabel[l]) < len(index.byLabel[rarest]) {
				rarest = l
			}
		}
		index.byLabel[rarest] = append(index.byLabel[rarest], budget{b, selector})
	}
	return index
}

// consulted returns the budgets that the server looks at when it is asked to evict the pod.
func (b Budgets) consulted(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	if pod.DeletionTimestamp != nil || (pod.Status.Phase == corev1.PodPending && !b.server.Before(version.New(1, 19))) {
		return nil
	}
	var covering []*policyv1.PodDisruptionBudget
	search := func(l label) {
		for _, candidate := range b.byLabel[l] {
			if candidate.selector.Matches(labels.Set(pod.Labels)) {
				covering = append(covering, candidate.PodDisruptionBudget)
			}
		}
	}
	search(label{namespace: pod.Namespace})
	for key, value := range pod.Labels {
		search(label{pod.Namespace, key, value})
	}
	return covering
}

// Gate returns the one budget that would hold the pod once other evictions have used it up, or nil.
func (b Budgets) Gate(pod *corev1.Pod) *policyv1.PodDisruptionBudget {
	if covering := b.consulted(pod); len(covering) == 1 && !b.unhealthyMayGo(pod, covering[0]) {
		return covering[0]
	}
	return nil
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
	covering := b.consulted(pod)
	if len(covering) == 0 {
		return nil
	}
	first, status := covering[0], covering[0].Status
	switch {
	case len(covering) > 1:
		return overlap(pod, covering)
	case status.DisruptionsAllowed > 0 || b.unhealthyMayGo(pod, first):
		return nil
	case cannotCount(first, pod):
		return &Obstacle{
			Permanent: true,
			What:      fmt.Sprintf("%s is under the disruption budget %s, which cannot tell how many pods to expect and so never lets one go", kube.Ref(pod), kube.Ref(first)),
			Remedy:    "Give the budget a whole number as minAvailable: " + b.EditCommand(first),
		}
	case status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods:
		return &Obstacle{
			Permanent: true,
			What:      fmt.Sprintf("%s is under the disruption budget %s, which needs %d of %d pods and so never lets one go", kube.Ref(pod), kube.Ref(first), status.DesiredHealthy, status.ExpectedPods),
			Remedy:    b.loosen(first, pod),
		}
	}
	return &Obstacle{
		What:   fmt.Sprintf("%s is held by the disruption budget %s (%d healthy, %d needed)", kube.Ref(pod), kube.Ref(first), status.CurrentHealthy, status.DesiredHealthy),
		Remedy: fmt.Sprintf("The drain waits until more pods under %s are Ready. See which are not: kubectl -n %s get pods -l %s", kube.Ref(first), first.Namespace, selectorOf(first)),
	}
}

func overlap(pod *corev1.Pod, covering []*policyv1.PodDisruptionBudget) *Obstacle {
	slices.SortFunc(covering, func(a, b *policyv1.PodDisruptionBudget) int { return strings.Compare(a.Name, b.Name) })
	var refs, names []string
	for _, b := range covering {
		refs, names = append(refs, kube.Ref(b)), append(names, host.Quote(b.Name))
	}
	return &Obstacle{
		Permanent: true,
		What:      fmt.Sprintf("%s is under more than one disruption budget (%s), so the server refuses to evict it", kube.Ref(pod), strings.Join(refs, ", ")),
		Remedy:    fmt.Sprintf("Narrow the budgets' selectors, or delete all but one: kubectl -n %s delete pdb %s", pod.Namespace, strings.Join(names[1:], " ")),
	}
}

func (b Budgets) unhealthyMayGo(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	if kube.PodReady(pod) || b.server.Before(version.New(1, 20)) {
		return false
	}
	if policy := budget.Spec.UnhealthyPodEvictionPolicy; policy != nil && *policy != policyv1.IfHealthyBudget {
		return *policy == policyv1.AlwaysAllow
	}
	return budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy
}

// cannotCount reports whether the budget is relative to a number of replicas that the pod's owner does not have.
func cannotCount(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	if countsPods(b) {
		return false
	}
	failed := slices.ContainsFunc(b.Status.Conditions, func(c metav1.Condition) bool { return c.Reason == policyv1.SyncFailedReason })
	return failed || (b.Status.ExpectedPods == 0 && (!Recreated(pod) || kube.Controller(pod).Kind == "Job"))
}

func countsPods(b *policyv1.PodDisruptionBudget) bool {
	return b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.Int
}

// loosen mends a budget that needs every pod. More replicas help only if it asks for a fixed number.
func (b Budgets) loosen(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) string {
	edit := fmt.Sprintf("the budget %s: %s", kube.Ref(budget), b.EditCommand(budget))
	if !countsPods(budget) || !Recreated(pod) {
		return "Loosen " + edit
	}
	return fmt.Sprintf("Add a replica to %s: kubectl -n %s scale %s --replicas=%d\nOr loosen %s",
		WorkloadName(pod), pod.Namespace, Resource(pod), budget.Status.DesiredHealthy+1, edit)
}

// EditCommand returns the command that changes a budget. Before 1.15 one can only be replaced.
func (b Budgets) EditCommand(budget *policyv1.PodDisruptionBudget) string {
	if b.server.Before(version.New(1, 15)) {
		return fmt.Sprintf("kubectl -n %s get pdb %s -o yaml >pdb.yaml && vi pdb.yaml && kubectl replace --force -f pdb.yaml", budget.Namespace, host.Quote(budget.Name))
	}
	return fmt.Sprintf("kubectl -n %s edit pdb %s", budget.Namespace, host.Quote(budget.Name))
}

func selectorOf(b *policyv1.PodDisruptionBudget) string {
	selector, _ := metav1.LabelSelectorAsSelector(b.Spec.Selector) // IndexBudgets kept only those that parse
	return host.Quote(selector.String())
}
