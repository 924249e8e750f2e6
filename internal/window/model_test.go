package window

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/forecast"
	"nodelift/internal/kube"
	"nodelift/internal/version"
)

// model is a cluster with a scheduler, controllers and an eviction API, for synctest's clock.
// Every pod but a router takes one of a node's slots. Objects are replaced, never changed.
type model struct {
	sync.Mutex
	random  *rand.Rand
	slots   int
	nodes   []*corev1.Node
	pods    []*corev1.Pod
	apps    []*app
	made    int
	changed chan struct{}
	turns   drain.Turns
	harm    []string
}

type app struct {
	name     string
	replicas int
	// needed is its budget's minAvailable, or zero if it has none.
	needed int
	router bool
}

func newModel(random *rand.Rand, nodes, slots int) *model {
	m := &model{random: random, slots: slots, changed: make(chan struct{})}
	for i := range nodes {
		m.nodes = append(m.nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)}, Status: corev1.NodeStatus{
			Allocatable: corev1.ResourceList{"cpu": *resource.NewQuantity(int64(slots), resource.DecimalSI), "pods": resource.MustParse("110")},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}})
	}
	return m
}

// deploy puts Ready replicas on the given nodes, and the rest anywhere.
func (m *model) deploy(a *app, nodes ...string) {
	m.apps = append(m.apps, a)
	for i := range a.replicas {
		pod := m.create(a)
		if i < len(nodes) {
			pod.Spec.NodeName = nodes[i]
		} else {
			pod.Spec.NodeName = m.place(pod)
		}
		setReady(pod)
	}
}

func setReady(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

func (m *model) create(a *app) *corev1.Pod {
	m.made++
	name := fmt.Sprint(a.name, "-", m.made)
	container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1")}}}
	if a.router {
		container = corev1.Container{Ports: []corev1.ContainerPort{{HostPort: 443}}}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}, ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: name, UID: types.UID(name), Labels: map[string]string{"app": a.name},
		OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: a.name, UID: types.UID(a.name), Controller: new(true)}},
	}}
	m.pods = append(m.pods, pod)
	return pod
}

func (m *model) appOf(pod *corev1.Pod) *app {
	return m.apps[slices.IndexFunc(m.apps, func(a *app) bool { return a.name == pod.Labels["app"] })]
}

func (m *model) where(keep func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(m.pods), func(pod *corev1.Pod) bool { return !keep(pod) })
}

func (m *model) on(node string) []*corev1.Pod {
	return m.where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

func (m *model) podsOf(owner types.UID) []*corev1.Pod {
	return m.where(func(pod *corev1.Pod) bool { return pod.OwnerReferences[0].UID == owner })
}

func (m *model) ready(a *app) int { return drain.CountReady(m.podsOf(types.UID(a.name))) }

// place picks any open node with room, or none.
func (m *model) place(pod *corev1.Pod) string {
	router, room := m.appOf(pod).router, m.slots
	if router {
		room = 1
	}
	for _, i := range m.random.Perm(len(m.nodes)) {
		rivals := slices.DeleteFunc(m.on(m.nodes[i].Name), func(other *corev1.Pod) bool { return m.appOf(other).router != router })
		if !m.nodes[i].Spec.Unschedulable && len(rivals) < room {
			return m.nodes[i].Name
		}
	}
	return ""
}

func (m *model) edit(uid types.UID, change func(*corev1.Pod)) {
	if i := slices.IndexFunc(m.pods, func(pod *corev1.Pod) bool { return pod.UID == uid }); i >= 0 {
		m.pods[i] = new(*m.pods[i])
		change(m.pods[i])
	}
}

// later makes a change within some seconds.
func (m *model) later(seconds int, change func()) {
	time.AfterFunc(time.Duration(1+m.random.IntN(1000*seconds))*time.Millisecond, func() {
		m.Lock()
		defer m.Unlock()
		change()
		m.react()
	})
}

// react does the scheduler's part, and wakes those who wait.
func (m *model) react() {
	for _, pod := range m.on("") {
		node := m.place(pod)
		m.edit(pod.UID, func(pod *corev1.Pod) {
			if pod.Spec.NodeName, pod.Status.Conditions = node, nil; node == "" {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}
			}
		})
		if node != "" {
			m.later(40, func() { m.edit(pod.UID, setReady) })
		} else if !m.appOf(pod).router {
			m.harm = append(m.harm, pod.Name+" found no room")
		}
	}
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *model) evict(pod *corev1.Pod) bool {
	a := m.appOf(pod)
	if kube.PodReady(pod) && m.ready(a) <= a.needed {
		return false
	}
	m.edit(pod.UID, func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} })
	if a.replicas > 1 && m.ready(a) == 0 {
		m.harm = append(m.harm, a.name+" lost its last Ready replica")
	}
	m.later(1, func() { m.create(a) })
	m.later(30, func() { m.pods = m.where(func(other *corev1.Pod) bool { return other.UID != pod.UID }) })
	m.react()
	return true
}

func (m *model) setCordon(at int, mark *facts.Mark) {
	m.nodes[at] = new(*m.nodes[at])
	if m.nodes[at].Spec.Unschedulable, m.nodes[at].Annotations = mark != nil, nil; mark != nil {
		m.nodes[at].Annotations = map[string]string{facts.MarkAnnotation: *mark.Annotation()}
	}
	m.react()
}

var errDeadlock = errors.New("nothing has changed for an hour")

// await is called with the lock held.
func (m *model) await(holds func() bool) error {
	for deadline := time.After(time.Hour); !holds(); m.Lock() {
		changed := m.changed
		m.Unlock()
		select {
		case <-changed:
		case <-deadline:
			m.Lock()
			return errDeadlock
		}
	}
	return nil
}

func (m *model) snapshot() forecast.Snapshot {
	s := forecast.Snapshot{Server: version.New(1, 33), Nodes: slices.Clone(m.nodes), PodsOn: map[string][]*corev1.Pod{}}
	for _, pod := range m.pods {
		s.PodsOn[pod.Spec.NodeName] = append(s.PodsOn[pod.Spec.NodeName], pod)
	}
	for _, a := range m.apps {
		if a.needed > 0 {
			s.Budgets = append(s.Budgets, &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: a.name},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": a.name}}},
				Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(m.ready(a) - a.needed)},
			})
		}
	}
	return s
}

func outlook(s forecast.Snapshot) *Outlook { return New(s, forecast.New(forecast.Snapshot{})) }
