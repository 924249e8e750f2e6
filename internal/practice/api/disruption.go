package api

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// covers reports whether a budget applies to a pod. An empty selector matches nothing in v1beta1, and everything in v1.
func (s *Store) covers(budget *policy.PodDisruptionBudget, pod *corev1.Pod) bool {
	if budget.Namespace != pod.Namespace {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && (s.current || !selector.Empty()) && selector.Matches(labels.Set(pod.Labels))
}

func (s *Store) budgetStatus(budget *policy.PodDisruptionBudget) policy.PodDisruptionBudgetStatus {
	var pods, healthy, scale int
	owners := map[types.UID]bool{}
	for _, pod := range s.Pods.List() {
		if !s.covers(budget, pod) {
			continue
		}
		pods++
		if PodReady(pod) {
			healthy++
		}
		owners[OwnerOf(pod).UID] = true
	}
	for _, controller := range s.Controllers() {
		if owners[controller.GetUID()] {
			scale += controller.Replicas
		}
	}
	// An absent or malformed number reads as 0.
	expected := scale
	desired, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, scale, true)
	if budget.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MaxUnavailable, scale, true)
		desired = max(0, scale-unavailable)
	} else if budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.Int {
		expected = pods
	}
	return policy.PodDisruptionBudgetStatus{
		ObservedGeneration: budget.Generation,
		DisruptionsAllowed: int32(min(expected, max(0, healthy-desired))),
		CurrentHealthy:     int32(healthy), DesiredHealthy: int32(desired), ExpectedPods: int32(expected),
	}
}

// RefreshBudgets brings every budget's status up to date.
func (s *Store) RefreshBudgets() {
	s.disruption.Lock()
	defer s.disruption.Unlock()
	for _, budget := range s.Budgets.List() {
		s.refreshBudget(budget)
	}
}

func (s *Store) refreshBudget(budget *policy.PodDisruptionBudget) {
	status := s.budgetStatus(budget)
	s.Budgets.Edit(budget.Namespace, budget.Name, func(b *policy.PodDisruptionBudget) { b.Status = status })
}

// exempt reports whether a current server lets a pod go whatever its budget allows. An old one never does.
func (s *Store) exempt(budget *policy.PodDisruptionBudget, pod *corev1.Pod) bool {
	if !s.current || PodReady(pod) {
		return false
	}
	status := s.budgetStatus(budget)
	return pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
}

// disrupt deletes a pod. An eviction respects its budget; a plain deletion does not.
func (s *Store) disrupt(namespace, name string, options *metav1.DeleteOptions, eviction bool) (*corev1.Pod, error) {
	s.disruption.Lock()
	defer s.disruption.Unlock()
	pod, err := s.Pods.Get(namespace, name)
	if err != nil {
		return nil, err
	}
	var budgets, exhausted []*policy.PodDisruptionBudget
	for _, budget := range s.Budgets.List() {
		if s.covers(budget, pod) && !s.exempt(budget, pod) {
			budgets = append(budgets, budget)
			if s.budgetStatus(budget).DisruptionsAllowed == 0 {
				exhausted = append(exhausted, budget)
			}
		}
	}
	switch {
	case eviction && len(budgets) > 1:
		return nil, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
		}}
	case eviction && len(exhausted) > 0:
		return nil, budgetExhausted(exhausted[0].Name, s.budgetStatus(exhausted[0]))
	}
	deleted, err := s.deletePod(pod, options)
	if err == nil && len(exhausted) > 0 && PodReady(pod) {
		s.world.Violationf("api", "deleting pod %s/%s broke the disruption budget %s", namespace, name, exhausted[0].Name)
	}
	for _, budget := range budgets {
		s.refreshBudget(budget)
	}
	return deleted, err
}

// Evict deletes a pod if its budget allows.
func (s *Store) Evict(pod *corev1.Pod) error {
	_, err := s.disrupt(pod.Namespace, pod.Name, metav1.NewPreconditionDeleteOptions(string(pod.UID)), true)
	return err
}

// Drainable returns the pods on a node that a drain removes.
func (s *Store) Drainable(node string) (pods []*corev1.Pod) {
	for _, pod := range s.Pods.List() {
		if pod.Spec.NodeName == node && pod.Annotations[corev1.MirrorPodAnnotationKey] == "" && OwnerOf(pod).Kind != "DaemonSet" {
			pods = append(pods, pod)
		}
	}
	return pods
}

func budgetExhausted(name string, status policy.PodDisruptionBudgetStatus) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: "DisruptionBudget",
		Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently",
			name, status.DesiredHealthy, status.CurrentHealthy),
	}}
	return err
}

var errNothingRuns = errors.New("no container to wait for")

// deletePod starts a pod's termination, or removes it if nothing holds it.
func (s *Store) deletePod(pod *corev1.Pod, options *metav1.DeleteOptions) (*corev1.Pod, error) {
	grace := int64(corev1.DefaultTerminationGracePeriodSeconds)
	for _, seconds := range []*int64{pod.Spec.TerminationGracePeriodSeconds, options.GracePeriodSeconds} {
		if seconds != nil {
			grace = *seconds
		}
	}
	pod, err := s.Pods.Update(pod.Namespace, pod.Name, func(p *corev1.Pod) error {
		if len(p.Finalizers) == 0 && (grace == 0 || p.Spec.NodeName == "" || PodFinished(p)) {
			return errNothingRuns
		}
		if p.DeletionTimestamp == nil {
			p.DeletionTimestamp = &metav1.Time{Time: Now().Add(time.Duration(grace) * time.Second)}
			p.DeletionGracePeriodSeconds = &grace
		}
		return s.Pods.check(p, options.Preconditions)
	})
	if errors.Is(err, errNothingRuns) {
		err = s.Pods.Remove(pod.Namespace, pod.Name, options.Preconditions)
	}
	return pod, err
}
