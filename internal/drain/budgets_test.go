package drain

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"nodelift/internal/version"
)

// budgeted is a Ready pod under a budget that needs one of two, and has just that one.
type budgeted struct {
	pod    *corev1.Pod
	budget *policyv1.PodDisruptionBudget
	more   []*policyv1.PodDisruptionBudget
}

func newBudgeted() *budgeted {
	return &budgeted{
		pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "db-0", Labels: map[string]string{"app": "db", "tier": "back"},
				OwnerReferences: []metav1.OwnerReference{{Kind: "StatefulSet", Name: "db", Controller: new(true)}},
			},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		},
		budget: &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"},
			Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db", "tier": "back"}}},
			Status:     policyv1.PodDisruptionBudgetStatus{ExpectedPods: 2, DesiredHealthy: 1, CurrentHealthy: 1},
		},
	}
}

func TestObstacles(t *testing.T) {
	sick := func(c *budgeted) { c.pod.Status.Conditions = nil }
	pending := func(c *budgeted) { c.pod.Status = corev1.PodStatus{Phase: corev1.PodPending} }
	selectAll := func(c *budgeted) { c.budget.Spec.Selector = &metav1.LabelSelector{} }
	relative := func(c *budgeted) {
		c.budget.Spec.MinAvailable, c.budget.Spec.MaxUnavailable = nil, new(intstr.FromInt(0))
	}
	policy := func(name policyv1.UnhealthyPodEvictionPolicyType, healthy int32) func(*budgeted) {
		return func(c *budgeted) {
			sick(c)
			c.budget.Spec.UnhealthyPodEvictionPolicy, c.budget.Status.CurrentHealthy = &name, healthy
		}
	}
	const waits = "The drain waits"
	for _, test := range []struct {
		name      string
		minor     int
		change    func(*budgeted)
		permanent bool
		// remedy is how it starts, or empty if nothing stands in the way.
		remedy string
	}{
		{"used up", 33, func(*budgeted) {}, false, "The drain waits until more pods under shop/db are Ready. See which are not: kubectl -n shop get pods -l app=db,tier=back"},
		{"one to spare", 33, func(c *budgeted) { c.budget.Status.DisruptionsAllowed = 1 }, false, ""},
		{"another namespace", 33, func(c *budgeted) { c.budget.Namespace = "other" }, false, ""},
		{"one label of two", 33, func(c *budgeted) { c.pod.Labels["tier"] = "front" }, false, ""},
		{"no selector", 33, func(c *budgeted) { c.budget.Spec.Selector = nil }, false, ""},
		{"empty selector", 21, selectAll, false, waits},
		{"empty selector in v1beta1", 20, selectAll, false, ""},
		{"stopping", 7, func(c *budgeted) { c.pod.DeletionTimestamp = &metav1.Time{} }, false, ""},
		{"pending", 19, pending, false, ""},
		{"pending on an old server", 18, pending, false, waits},
		{"not Ready", 20, sick, false, ""},
		{"not Ready on an old server", 19, sick, false, waits},
		{"not Ready, and the rest neither", 33, policy(policyv1.IfHealthyBudget, 0), false, waits},
		{"not Ready, always allowed", 33, policy(policyv1.AlwaysAllow, 0), false, ""},
		{"not Ready, unknown policy", 33, policy("Future", 1), false, waits},
		{"the only replica", 33, func(c *budgeted) { c.budget.Status.ExpectedPods = 1 }, true, "Add a replica to shop/db: kubectl -n shop scale statefulset/db --replicas=2\n"},
		{"none unavailable", 33, func(c *budgeted) { relative(c); c.budget.Status.DesiredHealthy = 2 }, true, "Loosen the budget shop/db: kubectl -n shop edit pdb db"},
		{"none unavailable, immutable", 11, func(c *budgeted) { relative(c); c.budget.Status.DesiredHealthy = 2 }, true, "Loosen the budget shop/db: kubectl -n shop get pdb db -o yaml"},
		{"relative, but no owner", 33, func(c *budgeted) { relative(c); c.pod.OwnerReferences, c.budget.Status.ExpectedPods = nil, 0 }, true, "Give the budget a whole number"},
		{"relative, and not yet counted", 33, func(c *budgeted) { relative(c); c.budget.Status.ExpectedPods = 0 }, false, waits},
		{"two budgets", 33, func(c *budgeted) {
			c.budget.Status.DisruptionsAllowed = 1
			c.more = append(c.more, c.budget.DeepCopy())
			c.more[0].Name, c.more[0].Spec.Selector = "everything", &metav1.LabelSelector{}
		}, true, "Narrow the budgets' selectors, or delete all but one: kubectl -n shop delete pdb everything"},
	} {
		c := newBudgeted()
		test.change(c)
		got := IndexBudgets(append(c.more, c.budget), version.New(1, test.minor)).Obstacle(c.pod)
		if (got == nil) != (test.remedy == "") || (got != nil && (got.Permanent != test.permanent || !strings.HasPrefix(got.Remedy, test.remedy))) {
			t.Errorf("%s: %+v", test.name, got)
		}
	}
}
