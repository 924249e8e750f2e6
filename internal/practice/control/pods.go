package control

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	extensions "k8s.io/api/extensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/practice/api"
)

const (
	startTime       = 450 * time.Millisecond
	terminationTime = 350 * time.Millisecond
)

func (m *Manager) createPods(minor int) {
	owned := map[types.UID][]*corev1.Pod{}
	for _, pod := range m.Store.Pods.List() {
		if owner := api.OwnerOf(pod); owner.UID != "" {
			owned[owner.UID] = append(owned[owner.UID], pod)
		}
	}
	for _, controller := range m.Store.Controllers() {
		m.replenish(minor, controller, owned[controller.GetUID()])
	}
	for _, set := range m.Store.DaemonSets.List() {
		served := map[string]bool{}
		for _, pod := range owned[set.UID] {
			served[pod.Spec.NodeName] = true
		}
		for _, node := range m.Store.Nodes.List() {
			if !served[node.Name] {
				m.createPod(minor, set, &set.Spec.Template, "", node.Name)
			}
		}
		if set.Spec.UpdateStrategy.Type == extensions.RollingUpdateDaemonSetStrategyType {
			m.replaceOne(owned[set.UID], set.Spec.Template.Spec.Containers[0].Image)
		}
	}
}

// replaceOne removes a pod with an earlier image, once all the pods are Ready.
func (m *Manager) replaceOne(pods []*corev1.Pod, image string) {
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image != image })
	if i >= 0 && len(pods) == len(m.Store.Nodes.List()) && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !api.PodReady(pod) }) {
		_ = m.Store.Pods.Remove(pods[i].Namespace, pods[i].Name, nil) // it may be gone
	}
}

func (m *Manager) replenish(minor int, controller api.Controller, pods []*corev1.Pod) {
	if controller.GetObjectKind().GroupVersionKind().Kind == "StatefulSet" {
		// A member comes back under its name, so only once the old one is gone.
		for i := 0; len(pods) < controller.Replicas && i < controller.Replicas; i++ {
			m.createPod(minor, controller, controller.Template, fmt.Sprintf("%s-%d", controller.GetName(), i), "")
		}
		return
	}
	missing := controller.Replicas
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && !api.PodFinished(pod) {
			missing--
		}
	}
	for range missing {
		m.createPod(minor, controller, controller.Template, "", "")
	}
}

func (m *Manager) createPod(minor int, owner api.Object, template *corev1.PodTemplateSpec, name, node string) {
	pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.Namespace, pod.Name, pod.GenerateName, pod.Spec.NodeName = owner.GetNamespace(), name, owner.GetName()+"-", cmp.Or(node, template.Spec.NodeName)
	api.SetOwner(pod, owner, minor)
	_, _ = m.Store.Pods.Create(pod) // fails only for a name that is still in use
}

// runPods does the kubelets' part: pods start and end only while theirs is up.
func (m *Manager) runPods() {
	waiting := map[stage]time.Time{}
	for _, pod := range m.Store.Pods.List() {
		now := stage{pod.UID, pod.DeletionTimestamp != nil}
		if now.terminating && len(pod.Finalizers) > 0 || !now.terminating && pod.Status.Phase != corev1.PodPending || !m.KubeletUp(pod.Spec.NodeName) {
			continue
		}
		since, seen := m.waiting[now]
		if !seen {
			since = time.Now()
		}
		switch waited := time.Since(since); {
		case now.terminating && waited >= m.World.Delay(terminationTime):
			_ = m.Store.Pods.Remove(pod.Namespace, pod.Name, metav1.NewUIDPreconditions(string(pod.UID))) // it may be gone
		case !now.terminating && (m.settling || waited >= m.World.Delay(startTime)):
			m.Store.Pods.Edit(pod.Namespace, pod.Name, markRunning)
		default:
			waiting[now] = since
		}
	}
	m.waiting = waiting
}

func markRunning(pod *corev1.Pod) {
	now := api.Now()
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now, QOSClass: qosClass(pod)}
	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.PodReady, corev1.PodScheduled} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, ContainerID: "docker://" + string(pod.UID),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
}

func qosClass(pod *corev1.Pod) corev1.PodQOSClass {
	asks, guaranteed := false, true
	for _, container := range pod.Spec.Containers {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, requested := container.Resources.Requests[name]
			limit, limited := container.Resources.Limits[name]
			asks = asks || requested || limited
			guaranteed = guaranteed && limited && (!requested || request.Equal(limit))
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
