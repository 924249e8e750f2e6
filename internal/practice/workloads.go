package practice

import (
	"errors"
	"fmt"

	apps "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/sim"
)

// Kind is the kind of controller behind a workload.
type Kind int

// A ReplicaSet belongs to no Deployment here. A DeploymentConfig is its one ReplicationController, NAME-1.
const (
	ReplicaSet Kind = iota
	DeploymentConfig
	StatefulSet
)

// Workload is a number of pods labelled app=Name, which a controller keeps.
type Workload struct {
	Kind            Kind
	Namespace, Name string
	Replicas        int
	// Infra runs it on infra nodes instead of compute nodes, if there are any.
	Infra bool
	// Customize may change the pods.
	Customize func(*corev1.PodTemplateSpec)
}

// Budget is a disruption budget for the pods labelled app=App. Set one of its limits, to a count or a percentage.
type Budget struct {
	Namespace, Name, App         string
	MinAvailable, MaxUnavailable string
}

func (c *Cluster) addWorkloads() (err error) {
	s := c.scenario
	router := func(t *corev1.PodTemplateSpec) {
		t.Spec.HostNetwork, t.Spec.Containers[0].Ports = true, []corev1.ContainerPort{{ContainerPort: 443, HostPort: 443}}
	}
	for _, w := range []Workload{
		{Kind: DeploymentConfig, Namespace: "default", Name: "router", Replicas: max(1, s.Infra), Infra: true, Customize: router},
		{Kind: DeploymentConfig, Namespace: "default", Name: "docker-registry", Replicas: 1, Infra: true},
		{Kind: ReplicaSet, Namespace: "shop", Name: "frontend", Replicas: max(3, s.Compute)},
		{Kind: DeploymentConfig, Namespace: "shop", Name: "checkout", Replicas: max(2, s.Compute/2)},
		{Kind: StatefulSet, Namespace: "shop", Name: "orders-db", Replicas: 2},
	} {
		err = errors.Join(err, c.createWorkload(w))
	}
	// A budget could never be met while the only node for its pods is drained.
	if s.Infra > 1 {
		err = errors.Join(err, c.createBudget(Budget{Namespace: "default", Name: "router", App: "router", MinAvailable: "1"}))
	}
	if s.Compute > 1 {
		frontend := Budget{Namespace: "shop", Name: "frontend", App: "frontend", MaxUnavailable: "50%"}
		if c.playbookHost().release.Number < 7 { // which brought maxUnavailable
			frontend.MinAvailable, frontend.MaxUnavailable = "50%", ""
		}
		err = errors.Join(err, c.createBudget(frontend),
			c.createBudget(Budget{Namespace: "shop", Name: "orders-db", App: "orders-db", MinAvailable: "1"}))
	}
	if s.Obstacles {
		err = errors.Join(err, c.createObstacles())
	}
	return errors.Join(err, c.createFinishedBuild())
}

func (c *Cluster) createObstacles() error {
	scratch := func(t *corev1.PodTemplateSpec) { t.Spec.Volumes = emptyDir("scratch") }
	bare := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "debug"}, Spec: podSpec("debug"), Status: corev1.PodStatus{Phase: corev1.PodPending}}
	bare.Spec.NodeName = c.Hosts(compute)[0]
	_, err := c.store.Pods.Create(bare)
	return errors.Join(err,
		c.createWorkload(Workload{Namespace: "shop", Name: "cache", Replicas: 1, Customize: scratch}),
		c.createWorkload(Workload{Namespace: "shop", Name: "payments", Replicas: 2}),
		c.createBudget(Budget{Namespace: "shop", Name: "payments", App: "payments", MinAvailable: "2"}))
}

// forgetOwners makes an old cluster's stateful pods date from before owner references: only their annotation names a controller.
func (c *Cluster) forgetOwners() {
	for _, pod := range c.store.Pods.List() {
		if c.playbookHost().release.Number <= 7 && api.OwnerOf(pod).Kind == "StatefulSet" {
			c.store.Pods.Edit(pod.Namespace, pod.Name, func(pod *corev1.Pod) { pod.OwnerReferences = nil })
		}
	}
}

func emptyDir(name string) []corev1.Volume {
	return []corev1.Volume{{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

func podSpec(name string) corev1.PodSpec {
	return corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(corev1.DefaultTerminationGracePeriodSeconds)),
		Containers: []corev1.Container{{
			Name: name, Image: "registry.practice.test/" + name,
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("256Mi"),
			}},
		}},
	}
}

func (c *Cluster) createWorkload(w Workload) (err error) {
	role := compute
	if w.Infra && c.scenario.Infra > 0 {
		role = infra
	}
	meta, replicas := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}, new(int32(w.Replicas))
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": w.Name}}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": w.Name}}, Spec: podSpec(w.Name)}
	template.Spec.NodeSelector = map[string]string{c.group(role).Label(): "true"}
	if w.Customize != nil {
		w.Customize(&template)
	}
	switch w.Kind {
	case ReplicaSet:
		_, err = c.store.ReplicaSets.Create(&apps.ReplicaSet{
			ObjectMeta: meta, Spec: apps.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template},
		})
	case StatefulSet:
		_, err = c.store.StatefulSets.Create(&apps.StatefulSet{
			ObjectMeta: meta, Spec: apps.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template},
		})
	case DeploymentConfig:
		meta.Name += "-1"
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, "openshift.io/deployment-config.name", w.Name)
		_, err = c.store.ReplicationControllers.Create(&corev1.ReplicationController{
			ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: replicas, Selector: selector.MatchLabels, Template: &template},
		})
	default:
		err = fmt.Errorf("workload %s is of no known kind", w.Name)
	}
	return err
}

func (c *Cluster) createBudget(b Budget) error {
	limit := func(text string) *intstr.IntOrString {
		if text == "" {
			return nil
		}
		return new(intstr.Parse(text))
	}
	_, err := c.store.Budgets.Create(&policy.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name, Generation: 1},
		Spec: policy.PodDisruptionBudgetSpec{
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{"app": b.App}},
			MinAvailable: limit(b.MinAvailable), MaxUnavailable: limit(b.MaxUnavailable),
		},
	})
	return err
}

// createFinishedBuild adds a pod with an emptyDir that nothing would recreate, but whose loss costs nothing.
func (c *Cluster) createFinishedBuild() error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "checkout-1-build",
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "build.openshift.io/v1", Kind: "Build", Name: "checkout-1", UID: types.UID(sim.UUID()), Controller: new(true)}},
		},
		Spec:   podSpec("sti-build"),
		Status: corev1.PodStatus{Phase: corev1.PodSucceeded},
	}
	pod.Spec.NodeName = c.hosts[len(c.hosts)-1].name
	pod.Spec.Volumes = emptyDir("buildworkdir")
	_, err := c.store.Pods.Create(pod)
	return err
}
