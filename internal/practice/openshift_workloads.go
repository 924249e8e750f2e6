package practice

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/sim"
)

func (c *openshiftSite) nodeSelector(w Workload) map[string]string {
	role := compute
	if w.Infra && c.scenario.Infra > 0 {
		role = infra
	}
	return map[string]string{c.group(role).Label(): "true"}
}

func (c *openshiftSite) addWorkloads() (err error) {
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
		if c.releases[master].Number < 7 { // which brought maxUnavailable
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

// forgetOwners makes an old cluster's stateful pods date from before owner references: only their annotation names a controller.
func (c *openshiftSite) forgetOwners() {
	for _, pod := range c.store.Pods.List() {
		if c.releases[master].Number <= 7 && api.OwnerOf(pod).Kind == "StatefulSet" {
			c.store.Pods.Edit(pod.Namespace, pod.Name, func(pod *corev1.Pod) { pod.OwnerReferences = nil })
		}
	}
}

// createFinishedBuild adds a pod with an emptyDir that nothing would recreate, but whose loss costs nothing.
func (c *openshiftSite) createFinishedBuild() error {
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
