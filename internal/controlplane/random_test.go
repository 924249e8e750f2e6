//go:build components

package controlplane

import (
	"fmt"
	"math/rand/v2"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// cluster is a few nodes and a namespace, kept from the others in its control plane by a label.
type cluster struct {
	*Plane
	t         *testing.T
	random    *rand.Rand
	name      string
	nodes     []string
	workloads []workload
}

// workload is the pods whose label "app" is its name.
type workload struct {
	name, kind string
	replicas   int
	// ordered is true for a StatefulSet that starts its pods one by one.
	ordered bool
}

func (c *cluster) chance(percent int) bool { return c.random.IntN(100) < percent }

func pick[T any](c *cluster, choices ...T) T { return choices[c.random.IntN(len(choices))] }

func (c *cluster) in(group, kind string) string { return group + "/namespaces/" + c.name + "/" + kind }

func randomCluster(t *testing.T, plane *Plane, seed uint64) *cluster {
	c := &cluster{Plane: plane, t: t, random: rand.New(rand.NewPCG(seed, 0)), name: fmt.Sprintf("c%d", seed)}
	c.Create(t, "/api/v1/namespaces", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.name}})
	for i := range 2 + c.random.IntN(4) {
		c.addNode(fmt.Sprintf("%s-n%d", c.name, i))
	}
	for i := range 3 + c.random.IntN(4) {
		c.addWorkload(fmt.Sprintf("w%d", i))
	}
	for _, pod := range c.settle() {
		if ready(pod) && c.chance(3) {
			must(t, c.SetReady(t.Context(), pod, false))
		}
	}
	budgeted := 70
	if c.chance(20) {
		c.addBudget("tier", "front")
		budgeted = 10 // as these may overlap with it
	}
	for _, w := range c.workloads {
		if c.chance(budgeted) {
			c.addBudget("app", w.name)
		}
	}
	if c.chance(10) {
		c.cordon(pick(c, c.nodes...), true)
	}
	return c
}

func (c *cluster) addNode(name string) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			"cluster": c.name, corev1.LabelHostname: name, corev1.LabelTopologyZone: c.name + pick(c, "a", "b", "c"), "disk": pick(c, "ssd", "ssd", "hdd"),
		}},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(pick(c, "2", "3", "4")), corev1.ResourceMemory: resource.MustParse(pick(c, "4Gi", "6Gi", "8Gi")),
			corev1.ResourcePods: resource.MustParse(pick(c, "5", "110", "110", "110")), "example.com/gpu": resource.MustParse(pick(c, "0", "1", "2")),
		}},
	}
	if c.chance(20) {
		node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "x", Effect: pick(c, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)}}
	}
	c.AddNode(c.t, node)
	c.nodes = append(c.nodes, name)
}

func (c *cluster) addWorkload(name string) {
	w := workload{name: name, kind: pick(c, "Deployment", "Deployment", "Deployment", "ReplicaSet", "ReplicaSet", "StatefulSet", "StatefulSet", "Pod"), replicas: 1 + c.random.IntN(5)}
	meta, selector, template := metav1.ObjectMeta{Name: name}, selecting("app", name), c.template(name)
	replicas := new(int32(w.replicas))
	switch w.kind {
	case "Deployment":
		c.Create(c.t, c.in("/apis/apps/v1", "deployments"), &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}})
	case "ReplicaSet":
		c.Create(c.t, c.in("/apis/apps/v1", "replicasets"), &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template}})
	case "StatefulSet":
		set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement}}
		if w.ordered = c.chance(70); w.ordered {
			set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
		}
		if c.chance(60) {
			for i := range w.replicas {
				set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: c.addVolume(fmt.Sprintf("data-%s-%d", name, i))}}
			}
		}
		c.Create(c.t, c.in("/apis/apps/v1", "statefulsets"), set)
	case "Pod":
		template.Name, w.replicas = name, 1
		c.Create(c.t, c.in("/api/v1", "pods"), &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
	}
	c.workloads = append(c.workloads, w)
}

func selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func requiring(key string, operator corev1.NodeSelectorOperator, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}}}}}
}

func (c *cluster) template(name string) corev1.PodTemplateSpec {
	requests := func() corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(pick(c, "0", "100m", "250m", "500m", "1")), corev1.ResourceMemory: resource.MustParse(pick(c, "128Mi", "512Mi", "1Gi", "2Gi")),
		}}
	}
	container := corev1.Container{Name: "main", Image: "none", Resources: requests()}
	if c.chance(7) {
		container.Resources.Limits = corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
	}
	if c.chance(12) {
		container.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80, Protocol: pick(c, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP), HostIP: pick(c, "", "", "127.0.0.1", "127.0.0.2")}}
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{container}, NodeSelector: map[string]string{"cluster": c.name}, Affinity: &corev1.Affinity{}}
	if c.chance(10) {
		spec.InitContainers = []corev1.Container{{Name: "init", Image: "none", Resources: requests(), RestartPolicy: pick(c, nil, new(corev1.ContainerRestartPolicyAlways))}}
	}
	if c.chance(12) {
		spec.NodeSelector["disk"] = "ssd"
	}
	if c.chance(30) {
		spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists, Effect: pick(c, "", corev1.TaintEffectNoSchedule)}}
	}
	if c.chance(12) {
		zones := requiring(corev1.LabelTopologyZone, pick(c, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), c.name+"a", c.name+pick(c, "a", "b"))
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: zones}
	}
	term := func(app string) []corev1.PodAffinityTerm {
		return []corev1.PodAffinityTerm{{LabelSelector: selecting("app", app), TopologyKey: pick(c, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone)}}
	}
	anyApp := func() string { return fmt.Sprintf("w%d", c.random.IntN(len(c.workloads)+1)) }
	if c.chance(25) {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term(pick(c, name, anyApp()))}
	}
	if c.chance(10) {
		spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term(anyApp())}
	}
	meta := metav1.ObjectMeta{Labels: map[string]string{"app": name, "tier": pick(c, "front", "back")}}
	if c.chance(4) {
		meta.Annotations = map[string]string{PodState: pick(c, NeverReady, NeverStarts)}
	}
	return corev1.PodTemplateSpec{ObjectMeta: meta, Spec: spec}
}

// addVolume binds a claim to a volume on one node or in one zone.
func (c *cluster) addVolume(claim string) corev1.PersistentVolumeClaimSpec {
	size, modes := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: c.name + "-" + claim, Labels: map[string]string{"cluster": c.name}},
		Spec:       corev1.PersistentVolumeSpec{Capacity: size, AccessModes: modes},
	}
	if c.chance(60) {
		volume.Spec.Local = &corev1.LocalVolumeSource{Path: "/data"}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: requiring(corev1.LabelHostname, corev1.NodeSelectorOpIn, pick(c, c.nodes...))}
	} else {
		volume.Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/data"}
		volume.Labels[pick(c, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone)] = c.name + pick(c, "a", "b", "a__"+c.name+"c")
	}
	c.Create(c.t, "/api/v1/persistentvolumes", volume)
	spec := corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}, VolumeName: volume.Name}
	c.Create(c.t, c.in("/api/v1", "persistentvolumeclaims"), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: claim, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}}, Spec: spec,
	})
	return spec
}

func (c *cluster) addBudget(key, value string) {
	spec := pick(c,
		policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt(1))},
		policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt(pick(c, 0, 1, 1, 2, 2)))},
		policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromString("40%"))},
		policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(1))},
		policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromString("50%"))},
	)
	// Most budgets let the first pod go, which leaves the harder question of whether they let the last.
	if c.chance(75) {
		pods := List[corev1.Pod](c.t, c.Plane, c.in("/api/v1", "pods?labelSelector="+key+"%3D"+value))
		spec = policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(max(0, len(where(pods, ready))-pick(c, 1, 1, 1, 2))))}
	}
	spec.Selector, spec.UnhealthyPodEvictionPolicy = selecting(key, value), pick(c, nil, nil, new(policyv1.AlwaysAllow))
	c.Create(c.t, c.in("/apis/policy/v1", "poddisruptionbudgets"), &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: value}, Spec: spec})
}
