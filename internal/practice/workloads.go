package practice

import (
	"errors"
	"fmt"

	apps "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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

func (c *Cluster) createObstacles() error {
	scratch := func(t *corev1.PodTemplateSpec) { t.Spec.Volumes = emptyDir("scratch") }
	bare := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "debug"}, Spec: podSpec("debug"), Status: corev1.PodStatus{Phase: corev1.PodPending}}
	bare.Spec.NodeName = append(c.Hosts(compute), c.Hosts(master)...)[0]
	_, err := c.store.Pods.Create(bare)
	return errors.Join(err,
		c.createWorkload(Workload{Namespace: "shop", Name: "cache", Replicas: 1, Customize: scratch}),
		c.createWorkload(Workload{Namespace: "shop", Name: "payments", Replicas: 2}),
		c.createBudget(Budget{Namespace: "shop", Name: "payments", App: "payments", MinAvailable: "2"}))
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
	meta, replicas := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}, new(int32(w.Replicas))
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": w.Name}}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": w.Name}}, Spec: podSpec(w.Name)}
	template.Spec.NodeSelector = c.site.nodeSelector(w)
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
