package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/practice"
)

// barePod is on node01.
func barePod(name string) corev1.Pod {
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name}, Spec: corev1.PodSpec{NodeName: node01}}
}

// addSingle adds a workload of one pod, and returns that pod's node.
func (c rehearsal) addSingle(name string, customize func(*corev1.PodTemplateSpec)) string {
	c.t.Helper()
	c.must(c.AddWorkload(practice.Workload{Namespace: "team", Name: name, Replicas: 1, Customize: customize}))
	return c.podOf(name).Spec.NodeName
}

func (c rehearsal) podOf(app string) corev1.Pod {
	pods := c.Pods()
	return pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Labels["app"] == app })]
}

func withEmptyDir(pod *corev1.PodTemplateSpec) {
	pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

func TestEachLossNeedsItsOwnConsent(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.must(c.AddPod(barePod("debug")))
	finished := barePod("done")
	finished.Status.Phase = corev1.PodSucceeded
	c.must(c.AddPod(finished))
	c.addSingle("cache", withEmptyDir)

	const flags = "--delete-unmanaged-pods=team/debug --delete-emptydir-data=team/cache"
	c.staysUnchanged(func() {
		if run := c.upgrade().exits(3).says(flags); strings.Contains(run.stdout, "team/done") {
			t.Error("a finished pod was counted as a loss")
		}
		c.upgrade("--delete-unmanaged-pods").exits(3)
		c.upgrade("--delete-unmanaged-pods", "--delete-emptydir-data=team/other").exits(3)
	})
	c.upgrade(strings.Fields(flags)...).exits(0)
	c.isUpgraded("3.10")
}

func TestAnEmptyVolumeNeedsNoConsent(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	node := c.addSingle("cache", withEmptyDir)
	c.check().exits(3).finds(finding.Blocker, "drain", node, `emptyDir "scratch"`)
	data, _ := filepath.Glob(c.Path(node, "/var/lib/origin/openshift.local.volumes/pods/"+string(c.podOf("cache").UID)) + "/volumes/*/scratch/data")
	c.must(os.Remove(data[0]))
	c.check().exits(0)
}

func TestALossThatAppearsAfterPreflightStopsBeforeTheCordon(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.upgradeUntil(starts("cordon", infra1), func(*os.Process) { c.must(c.AddPod(barePod("late"))) }).
		fails("cordon", node01, "team/late", "--delete-unmanaged-pods=team/late")
	c.isInService(node01)
}

func TestBudgetsThatCanNeverAllowAnEvictionAreNamed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		budgets []practice.Budget
		says    []string
	}{
		"one replica, all needed": {[]practice.Budget{{Name: "strict", MinAvailable: "1"}}, []string{"team/solo-", "team/strict"}},
		"two budgets":             {[]practice.Budget{{Name: "first", MinAvailable: "0"}, {Name: "second", MinAvailable: "0"}}, []string{"team/solo-", "team/first", "team/second"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, "tour")
			node := c.addSingle("solo", nil)
			for _, budget := range tc.budgets {
				budget.Namespace, budget.App = "team", "solo"
				c.must(c.AddBudget(budget))
			}
			c.check().exits(3).finds(finding.Blocker, "drain", node, tc.says...)

			// With the check waived, the budget still holds, and failed runs pile up no cordons.
			for range 2 {
				c.upgrade("--limit", node, "--ignore-check", "drain", "--drain-timeout", "1s").fails("drain", node, tc.says...).says("No node is left cordoned")
				c.isInService(node)
			}
			if violations := c.Violations(); len(violations) > 0 || c.podOf("solo").Spec.NodeName != node {
				t.Errorf("the pod moved; violations %q", violations)
			}
		})
	}
}

func TestAPodThatNeverGoesIsNamedWithItsFinalizers(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	node := c.addSingle("stuck", func(pod *corev1.PodTemplateSpec) { pod.Finalizers = []string{"example.test/hold"} })
	c.upgrade("--limit", node, "--drain-timeout", "2s").fails("drain", node, "team/stuck-", "example.test/hold")
	c.isInService(node)
}

func TestNoDrainStartsWhileAnotherNodeIsShortOfMemory(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.must(c.SetMemoryPressure(node02, true))
	c.check().finds(finding.Warning, "memory-pressure", node02)
	c.upgradeUntil(func(e event.Event) bool {
		return e.Type == event.StepWaiting && e.Message == "MemoryPressure on "+node02
	}, func(*os.Process) {
		c.isInService(infra1)
		c.must(c.SetMemoryPressure(node02, false))
	}).exits(0)
	c.isUpgraded("3.10")
}

func TestAReplacementThatComesBackPastTheCordonIsNotEvictedForEver(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.addSingle("anywhere", func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeName, pod.Spec.Tolerations = node01, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	})
	run := c.run("roll", "--limit", node01, "--yes", "--drain-timeout", "20s").exits(0).says("tolerates the cordon and has landed here again")
	if evictions := strings.Count(run.stdout, "evicted team/anywhere"); evictions != 1 {
		t.Errorf("it was evicted %d times", evictions)
	}
}
