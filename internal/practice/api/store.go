// Package api is a small API server of Kubernetes 1.6 to 1.11, or of a current release: its objects, and the
// HTTPS requests that an upgrade needs.
package api

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	apps "k8s.io/api/apps/v1"
	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"
	extensions "k8s.io/api/extensions/v1beta1"
	policy "k8s.io/api/policy/v1beta1"

	"nodelift/internal/practice/sim"
)

// Store is the cluster's objects.
type Store struct {
	Nodes      *Table[*corev1.Node]
	Pods       *Table[*corev1.Pod]
	ConfigMaps *Table[*corev1.ConfigMap]
	Events     *Table[*corev1.Event]
	Budgets    *Table[*policy.PodDisruptionBudget]
	CSRs       *Table[*certificates.CertificateSigningRequest]
	DaemonSets *Table[*extensions.DaemonSet]

	Volumes *Table[*corev1.PersistentVolume]
	Claims  *Table[*corev1.PersistentVolumeClaim]

	ReplicaSets            *Table[*apps.ReplicaSet]
	StatefulSets           *Table[*apps.StatefulSet]
	ReplicationControllers *Table[*corev1.ReplicationController]

	world   *sim.World
	current bool
	// disruption makes checking a budget and spending it one step.
	disruption sync.Mutex
}

// NewStore returns an empty store. In a current one the beta kinds have become v1, with the same fields as far as they are used here.
func NewStore(world *sim.World, current bool) *Store {
	policies, requests, daemons := policy.SchemeGroupVersion, certificates.SchemeGroupVersion, extensions.SchemeGroupVersion
	if current {
		policies.Version, requests.Version, daemons = "v1", "v1", apps.SchemeGroupVersion
	}
	version, core := &atomic.Uint64{}, corev1.SchemeGroupVersion
	s := &Store{
		Nodes:      newTable[*corev1.Node](version, core.WithKind("Node")),
		Pods:       newTable[*corev1.Pod](version, core.WithKind("Pod")),
		ConfigMaps: newTable[*corev1.ConfigMap](version, core.WithKind("ConfigMap")),
		Events:     newTable[*corev1.Event](version, core.WithKind("Event")),
		Budgets:    newTable[*policy.PodDisruptionBudget](version, policies.WithKind("PodDisruptionBudget")),
		CSRs:       newTable[*certificates.CertificateSigningRequest](version, requests.WithKind("CertificateSigningRequest")),
		DaemonSets: newTable[*extensions.DaemonSet](version, daemons.WithKind("DaemonSet")),

		Volumes: newTable[*corev1.PersistentVolume](version, core.WithKind("PersistentVolume")),
		Claims:  newTable[*corev1.PersistentVolumeClaim](version, core.WithKind("PersistentVolumeClaim")),

		ReplicaSets:            newTable[*apps.ReplicaSet](version, apps.SchemeGroupVersion.WithKind("ReplicaSet")),
		StatefulSets:           newTable[*apps.StatefulSet](version, apps.SchemeGroupVersion.WithKind("StatefulSet")),
		ReplicationControllers: newTable[*corev1.ReplicationController](version, core.WithKind("ReplicationController")),

		world: world, current: current,
	}
	s.Nodes.OnUpdate(func(old, node *corev1.Node) {
		if old.Spec.Unschedulable != node.Spec.Unschedulable {
			world.SetOutage(node.Name, sim.Cordoned, node.Spec.Unschedulable)
		}
	})
	return s
}

// Dump returns the main objects as JSON, which stands in for etcd's database.
func (s *Store) Dump() []byte {
	data, _ := json.Marshal([]any{s.Nodes.List(), s.Pods.List(), s.ConfigMaps.List()}) // they are made for it
	return data
}

// Controller is what the kinds that keep a number of pods have in common.
type Controller struct {
	Object
	Replicas int
	Template *corev1.PodTemplateSpec
}

// Controllers returns the objects of all those kinds.
func (s *Store) Controllers() (all []Controller) {
	for _, c := range s.ReplicaSets.List() {
		all = append(all, Controller{c, int(*c.Spec.Replicas), &c.Spec.Template})
	}
	for _, c := range s.StatefulSets.List() {
		all = append(all, Controller{c, int(*c.Spec.Replicas), &c.Spec.Template})
	}
	for _, c := range s.ReplicationControllers.List() {
		all = append(all, Controller{c, int(*c.Spec.Replicas), c.Spec.Template})
	}
	return all
}

// ReadyCondition returns a node's Ready condition, or nil.
func ReadyCondition(node *corev1.Node) *corev1.NodeCondition {
	for i, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

// PodReady reports whether a pod is Ready and not being deleted.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// PodFinished reports whether a pod has run to its end.
func PodFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Approved reports whether a request has been approved and not denied.
func Approved(csr *certificates.CertificateSigningRequest) bool {
	approved := false
	for _, condition := range csr.Status.Conditions {
		if condition.Type == certificates.CertificateDenied {
			return false
		}
		approved = approved || condition.Type == certificates.CertificateApproved
	}
	return approved
}
