package window

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Zone returns the node's failure domain. The plain label is OpenShift 3's.
func Zone(node *corev1.Node) string {
	return cmp.Or(node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelFailureDomainBetaZone], node.Labels["zone"])
}

// Kind is the same for nodes of which one can vouch for the others: those with the same roles, system, processor and runtime.
func Kind(node *corev1.Node) string {
	roles := slices.DeleteFunc(slices.Sorted(maps.Keys(node.Labels)), func(key string) bool { return !strings.HasPrefix(key, "node-role.kubernetes.io/") })
	info := node.Status.NodeInfo
	runtime, _, _ := strings.Cut(info.ContainerRuntimeVersion, ":")
	return strings.Join(append(roles, info.OSImage, info.Architecture, runtime), ",")
}
