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
	// Ready is how many of its pods were Ready in the whole cluster.
	Ready int `json:"ready"`
}

// Workloads returns what has to be Ready again after these pods are evicted. A pod that was unhealthy
// does not count, and nor does a Job's, which may simply finish.
func Workloads(leaving []*corev1.Pod, podsOf func(owner types.UID) []*corev1.Pod) []Workload {
	var workloads []Workload
	for _, pod := range leaving {
		owner := kube.Controller(pod)
		if !Recreated(pod) || owner.Kind == "Job" || !kube.PodReady(pod) ||
			slices.ContainsFunc(workloads, func(w Workload) bool { return w.UID == owner.UID }) {
			continue
		}
		workloads = append(workloads, Workload{
			APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name, UID: owner.UID,
			Ready: CountReady(podsOf(owner.UID)),
		})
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
