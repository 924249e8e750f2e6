package kube

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodReady reports whether the pod is serving and not on its way out.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// PodFinished reports whether all the pod's containers have ended for good.
func PodFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// IsMirror reports whether the pod stands for a static pod, which only its kubelet controls.
func IsMirror(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror
}

// Unschedulable reports whether the scheduler has found no node for the pod, not even by preempting others.
func Unschedulable(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.Status.NominatedNodeName == "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	})
}

// PodTrouble says in a few words why a pod is not Ready.
func PodTrouble(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "unschedulable: " + condition.Message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return "running, not Ready"
	}
	return string(pod.Status.Phase)
}

// OwnedByDaemonSet goes by kind alone, as old servers put DaemonSets in another API group.
func OwnedByDaemonSet(pod *corev1.Pod) bool { return Controller(pod).Kind == "DaemonSet" }

// Controller returns the pod's controller, or the zero value.
func Controller(pod *corev1.Pod) metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return *owner
	}
	// Pods made before owner references existed name their controller in an annotation.
	var createdBy struct{ Reference metav1.OwnerReference }
	if text, found := pod.Annotations["kubernetes.io/created-by"]; found {
		_ = json.Unmarshal([]byte(text), &createdBy)
	}
	return createdBy.Reference
}
