// Package drain decides what a drain means for each pod. Preflight and the drain itself share it.
package drain

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"nodelift/internal/host"
	"nodelift/internal/kube"
)

// Leaving returns the pods that a drain has to see gone. Static pods and DaemonSets
// belong to the node, and finished pods are only records.
func Leaving(pods []*corev1.Pod) []*corev1.Pod {
	var leaving []*corev1.Pod
	for _, pod := range pods {
		if !kube.IsMirror(pod) && !kube.PodFinished(pod) && !kube.OwnedByDaemonSet(pod) {
			leaving = append(leaving, pod)
		}
	}
	return leaving
}

// Recreated reports whether a controller would replace the pod. An OpenShift build just fails.
func Recreated(pod *corev1.Pod) bool {
	kind := kube.Controller(pod).Kind
	return kind != "" && kind != "Build"
}

// ToleratesCordon reports whether the scheduler may put such a pod on a cordoned node.
func ToleratesCordon(pod *corev1.Pod) bool {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return scheduling.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, cordon, false)
}

// WorkloadName returns namespace/name of what the pod belongs to, as its operator knows it:
// the Deployment or DeploymentConfig, and not its current revision.
func WorkloadName(pod *corev1.Pod) string {
	owner := kube.Controller(pod)
	name := owner.Name
	switch config := pod.Annotations["openshift.io/deployment-config.name"]; {
	case config != "":
		name = config
	case owner.Kind == "ReplicaSet" && pod.Labels["pod-template-hash"] != "":
		name = name[:max(0, strings.LastIndex(name, "-"))]
	}
	if name == "" {
		name = pod.Name
	}
	return pod.Namespace + "/" + name
}

// Resource returns the pod's workload as kubectl takes it, such as deployment/web, quoted for a shell.
func Resource(pod *corev1.Pod) string {
	owner := kube.Controller(pod)
	_, name, _ := strings.Cut(WorkloadName(pod), "/")
	kind := owner.Kind
	switch {
	case kind == "":
		kind = "Pod"
	case name != owner.Name && kind == "ReplicaSet":
		kind = "Deployment"
	case name != owner.Name:
		kind = "DeploymentConfig"
	}
	return host.Quote(strings.ToLower(kind) + "/" + name)
}
