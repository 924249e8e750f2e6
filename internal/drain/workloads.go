package drain

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/kube"
)

// Workload is a controller that had a Ready pod on a node before its drain.
type Workload struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
	// Ready is how many of its pods were Ready in the whole cluster, unless it is a DaemonSet.
	Ready int `json:"ready"`
}

// IsDaemonSet is true for a workload whose pod stays on the node.
func (w Workload) IsDaemonSet() bool { return w.Kind == "DaemonSet" }

// WorkloadOf returns the pod's controller, with no count.
func WorkloadOf(pod *corev1.Pod) Workload {
	owner := kube.Controller(pod)
	return Workload{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name, UID: owner.UID}
}

// Serves reports whether a controller keeps the pod running. A Job's may simply finish.
func Serves(pod *corev1.Pod) bool {
	return Recreated(pod) && !kube.IsMirror(pod) && kube.Controller(pod).Kind != "Job"
}

// Workloads returns what has to be Ready again after a node with these pods has been out. A pod that was unhealthy does not count.
func Workloads(pods []*corev1.Pod, podsOf func(owner types.UID) []*corev1.Pod) []Workload {
	var workloads []Workload
	for _, pod := range pods {
		w := WorkloadOf(pod)
		if !Serves(pod) || !kube.PodReady(pod) || slices.ContainsFunc(workloads, func(other Workload) bool { return other.UID == w.UID }) {
			continue
		}
		if !w.IsDaemonSet() {
			w.Ready = CountReady(podsOf(w.UID))
		}
		workloads = append(workloads, w)
	}
	return workloads
}

// CountReady returns how many of the pods are Ready.
func CountReady(pods []*corev1.Pod) int {
	ready := 0
	for _, pod := range pods {
		if kube.PodReady(pod) {
			ready++
		}
	}
	return ready
}
