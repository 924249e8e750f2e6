package window

import (
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
)

func TestWhatKeepsANodeInServiceWhileAnotherIsOut(t *testing.T) {
	web := func(needed int, nodes ...string) func(*model) {
		return func(m *model) { m.deploy(&app{name: "web", replicas: len(nodes), needed: needed}, nodes...) }
	}
	evicted := func(m *model) {
		m.setCordon(0, &facts.Mark{Workloads: drain.Workloads(m.on("n0"), m.podsOf)})
		m.pods[0].Spec.NodeName, m.pods[0].Status.Conditions = "n2", nil
	}
	single := func(name, node string, router bool) func(*model) {
		return func(m *model) { m.deploy(&app{name: name, replicas: 1, router: router}, node) }
	}
	type steps = []func(*model)
	for name, tc := range map[string]struct {
		build steps
		want  string
	}{
		"a third replica stays":       {steps{web(0, "n0", "n1", "n2")}, ""},
		"both replicas":               {steps{web(0, "n0", "n1")}, "shop/web would have no Ready replica left"},
		"the first is still starting": {steps{web(0, "n0", "n1"), evicted}, "shop/web would have no Ready replica left"},
		"the first has started":       {steps{web(0, "n0", "n1"), evicted, func(m *model) { setReady(m.pods[0]) }}, ""},
		"the other was sick before":   {steps{web(0, "n2", "n1"), func(m *model) { m.pods[0].Status.Conditions = nil }}, ""},
		"a budget of one":             {steps{web(2, "n0", "n1", "n2")}, "the disruption budget shop/web lets 1 go now, and 2 would"},
		"a budget of two":             {steps{web(1, "n0", "n1", "n2")}, ""},
		"a budget of its own":         {steps{web(2, "n1", "n1", "n2")}, ""},
		"routers of two names":        {steps{single("east", "n0", true), single("west", "n1", true)}, "no router would be left"},
		"room for either, not both":   {steps{web(0, "n2", "n2", "n2"), single("a", "n0", false), single("b", "n1", false)}, "may have no room"},
		"room for both":               {steps{web(0, "n2", "n2"), single("a", "n0", false), single("b", "n1", false)}, ""},
		"it holds the only room":      {steps{web(0, "n2", "n2", "n2", "n2"), single("a", "n0", false)}, "may have no room for shop/a-"},
		"a pod is waiting for it":     {steps{web(0, "n2", "n2", "n2", "n2"), single("a", "", false)}, "may have no room for shop/a-"},
		"a DaemonSet on just the two": {steps{web(0, "n0", "n1"), func(m *model) {
			m.pods[0].OwnerReferences[0].Kind, m.pods[1].OwnerReferences[0].Kind = "DaemonSet", "DaemonSet"
		}}, "no Ready replica"},
		"pods tied to their own nodes": {steps{single("a", "n0", false), single("b", "n1", false), tie}, ""},
	} {
		m := newModel(rand.New(rand.NewPCG(1, 1)), 3, 4)
		for _, step := range tc.build {
			step(m)
		}
		if got := outlook(m.snapshot()).Conflict("n1", []string{"n0"}); (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
			t.Errorf("%s: %q, want %q", name, got, tc.want)
		}
	}
}

func tie(m *model) {
	for _, node := range m.nodes {
		node.Labels = map[string]string{"disk": node.Name}
	}
	for _, pod := range m.pods {
		pod.Spec.NodeSelector = map[string]string{"disk": pod.Spec.NodeName}
	}
}

func TestKindsDifferByRoleAndSystemButNotByNameOrPatch(t *testing.T) {
	kind := func(label, system, runtime string) string {
		return Kind(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: "true"}},
			Status:     corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{OSImage: system, ContainerRuntimeVersion: runtime}},
		})
	}
	plain := kind("a", "Debian", "containerd://1.7.1")
	if plain != kind("b", "Debian", "containerd://1.7.2") || plain == kind("node-role.kubernetes.io/gpu", "Debian", "containerd://1.7.1") ||
		plain == kind("a", "Rocky", "containerd://1.7.1") || plain == kind("a", "Debian", "cri-o://1.7.1") {
		t.Error(plain)
	}
}
