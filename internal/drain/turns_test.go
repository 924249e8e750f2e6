package drain

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// replicas reads pods such as "a1": on node a, and Ready. A suffix makes one stopping (-), starting (+) or unschedulable (?).
func replicas(text string) (pods []*corev1.Pod) {
	for word := range strings.FieldsSeq(text) {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: word[:1]}, ObjectMeta: metav1.ObjectMeta{
			Name: word[:2], UID: types.UID(word[:2]), OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", UID: "web", Controller: new(true)}},
		}}
		switch word[2:] {
		case "":
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		case "-":
			pod.DeletionTimestamp = &metav1.Time{}
		case "?":
			pod.Spec.NodeName, pod.Status.Conditions = "", []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}
		}
		pods = append(pods, pod)
	}
	return pods
}

func TestWhoseTurnItIs(t *testing.T) {
	// Each round gives what the watch shows, the pods that a node asks about, and those that may go.
	for name, rounds := range map[string][][3]string{
		"one at a time":                 {{"a1 a2 b1", "a1 a2", "a1"}, {"a1 a2 b1", "a2", ""}, {"a2 b1 c1+", "a2", ""}, {"a2 b1 c1", "a2", "a2"}},
		"two nodes, but never the last": {{"a1 b1 c1", "a1", "a1"}, {"a1 b1 c1", "b1", "b1"}, {"a1 b1 c1", "c1", ""}, {"c1 d1 d2+", "c1", "c1"}},
		"a sick pod just goes":          {{"a1 a2+ b1", "a1 a2+", "a1 a2"}},
		"a sick sibling holds nothing":  {{"a1 a2 b1+", "a1 a2", "a1"}, {"a2 b1+ c1", "a2", "a2"}},
		"a replacement is replaced":     {{"a1 a2", "a1 a2", "a1"}, {"a2 b1+", "a2", ""}, {"a2 b1- c1+", "a2", ""}, {"a2 c1", "a2", "a2"}},
		"only this node has room":       {{"a1 a2", "a1 a2", "a1"}, {"a1- a2 x1?", "a2", ""}, {"a2 x1?", "a2", "a2"}},
		"the other node will have room": {{"a1 b1", "a1", "a1"}, {"b1 x1?", "b1", ""}, {"b1 x1", "b1", "b1"}},
		"an earlier run took the first": {{"a1- a2", "a2", ""}, {"a2 b1+", "a2", ""}, {"a2 b1", "a2", "a2"}},
	} {
		var turns Turns
		for i, round := range rounds {
			asked := replicas(round[1])
			going, waiting := turns.Take(round[1][:1], asked, []Workload{{UID: "web", Ready: 2}}, func(types.UID) []*corev1.Pod { return replicas(round[0]) })
			if !slices.EqualFunc(going, strings.Fields(round[2]), func(pod *corev1.Pod, want string) bool { return pod.Name == want }) || len(going)+len(waiting) != len(asked) {
				t.Errorf("%s, round %d: %d go and %+v wait; want %q to go", name, i, len(going), waiting, round[2])
			}
		}
	}
}

func TestANodeAnswersForItsOwnReplacementsOnly(t *testing.T) {
	var turns Turns
	shows := func(text string) func(types.UID) []*corev1.Pod {
		return func(types.UID) []*corev1.Pod { return replicas(text) }
	}
	turns.Take("a", replicas("a1"), nil, shows("a1 b1 c1"))
	turns.Take("b", replicas("b1"), nil, shows("b1 c1 d1+"))
	if got := turns.Excused("a", "web", shows("c1 d1+ d2+")); got != 0 {
		t.Errorf("%d are excused before its own is Ready", got)
	}
	if a, b := turns.Excused("a", "web", shows("c1 d1 d2+")), turns.Excused("b", "web", shows("c1 d1 d2+")); a != 1 || b != 0 {
		t.Errorf("a is excused %d and b %d; want 1 and 0", a, b)
	}
}
