package forecast

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"nodelift/internal/version"
)

// cluster builds a snapshot. Its nodes have 4 CPUs and 8 GiB.
type cluster struct{ Snapshot }

func newCluster(nodes ...string) *cluster {
	c := &cluster{Snapshot{Server: version.New(1, 33), PodsOn: map[string][]*corev1.Pod{}}}
	for _, name := range nodes {
		c.Nodes = append(c.Nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
			Status: corev1.NodeStatus{
				Allocatable: corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("110")},
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		})
	}
	return c
}

// zones labels the nodes in their order.
func (c *cluster) zones(zones ...string) {
	for i, zone := range zones {
		c.Nodes[i].Labels[corev1.LabelTopologyZone] = zone
	}
}

type option func(*corev1.Pod)

// pod adds a Ready pod. One named web-1 belongs to the Deployment web.
func (c *cluster) pod(name, node string, options ...option) *corev1.Pod {
	app := name[:strings.LastIndex(name, "-")]
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, Labels: map[string]string{"app": app, "pod-template-hash": "abc"},
			OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: app + "-abc", Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{}}}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
	for _, apply := range options {
		apply(p)
	}
	c.PodsOn[node] = append(c.PodsOn[node], p)
	return p
}

func needing(name corev1.ResourceName, amount string) option {
	return func(p *corev1.Pod) { p.Spec.Containers[0].Resources.Requests[name] = resource.MustParse(amount) }
}

func cpu(amount string) option { return needing(corev1.ResourceCPU, amount) }

func ownedBy(kind string) option {
	return func(p *corev1.Pod) { p.OwnerReferences[0].Kind, p.OwnerReferences[0].Name = kind, p.Labels["app"] }
}

func unready(p *corev1.Pod) { p.Status.Conditions = nil }

func bare(p *corev1.Pod) { p.OwnerReferences = nil }

func selecting(key, value string) option {
	return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{key: value} }
}

func port(address string, number int32) option {
	return func(p *corev1.Pod) {
		p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostIP: address, HostPort: number}}
	}
}

func app(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func avoiding(name, topology string) option {
	return func(p *corev1.Pod) {
		terms := []corev1.PodAffinityTerm{{LabelSelector: app(name), TopologyKey: topology}}
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
}

func beside(name, topology string) option {
	return func(p *corev1.Pod) {
		terms := []corev1.PodAffinityTerm{{LabelSelector: app(name), TopologyKey: topology}}
		p.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
}

func onHost(name string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}},
	}}}
}

func (c *cluster) mounting(volume *corev1.PersistentVolume) option {
	return func(p *corev1.Pod) {
		volume.Name = "pv-" + p.Name
		c.Volumes = append(c.Volumes, volume)
		c.Claims = append(c.Claims, &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: volume.Name},
		})
		p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Name}}}}
	}
}

// local makes the pod a StatefulSet's, with a volume on its node.
func (c *cluster) local(p *corev1.Pod) {
	ownedBy("StatefulSet")(p)
	c.mounting(&corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: onHost(p.Spec.NodeName)}}})(p)
}

func (c *cluster) budget(name string, needed, healthy, expected int32) *policyv1.PodDisruptionBudget {
	b := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: app(name), MinAvailable: new(intstr.FromInt32(needed))},
		Status:     policyv1.PodDisruptionBudgetStatus{DesiredHealthy: needed, CurrentHealthy: healthy, ExpectedPods: expected, DisruptionsAllowed: max(0, healthy-needed)},
	}
	c.Budgets = append(c.Budgets, b)
	return b
}
