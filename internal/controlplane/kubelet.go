//go:build components

package controlplane

import (
	"context"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/kube"
)

// PodState is an annotation for the stand-in kubelet. A pod without it runs and is Ready.
const PodState = "nodelift.test/state"

// The values of PodState.
const (
	NeverReady  = "never-ready"
	NeverStarts = "never-starts"
)

// AddNode registers a Ready Node. Until the test ends, pods bound to it start and terminating ones go.
func (p *Plane) AddNode(t *testing.T, node *corev1.Node) {
	t.Helper()
	node.Status.Capacity = node.Status.Allocatable
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
	ctx, topic := t.Context(), kube.PodsOnNode(node.Name)
	changes := p.Mirror.Subscribe(topic)
	p.Create(t, "/api/v1/nodes", node)
	go func() {
		defer changes.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-changes.C:
			}
			pods, _ := p.Mirror.Pods(topic)
			for _, pod := range pods {
				// A request fails when the pod has changed meanwhile, and that change brings another round.
				_ = p.tend(ctx, pod)
			}
		}
	}()
}

func (p *Plane) tend(ctx context.Context, pod *corev1.Pod) error {
	switch state := pod.Annotations[PodState]; {
	case pod.DeletionTimestamp != nil:
		return p.Remove(ctx, pod)
	case pod.Status.Phase == corev1.PodPending && state != NeverStarts:
		return p.SetReady(ctx, pod, state != NeverReady)
	}
	return nil
}

// SetReady reports the pod as running, and as Ready or not. It fails if the pod has changed since it was read.
func (p *Plane) SetReady(ctx context.Context, pod *corev1.Pod, ready bool) error {
	pod = pod.DeepCopy()
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}}
	if ready {
		pod.Status.Conditions[0].Status = corev1.ConditionTrue
	}
	return p.Do(ctx, http.MethodPut, podPath(pod)+"/status", pod, nil)
}

// Remove deletes that very pod at once.
func (p *Plane) Remove(ctx context.Context, pod *corev1.Pod) error {
	return p.Do(ctx, http.MethodDelete, podPath(pod), metav1.DeleteOptions{
		TypeMeta:           metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	}, nil)
}

func podPath(pod *corev1.Pod) string {
	return "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
}
