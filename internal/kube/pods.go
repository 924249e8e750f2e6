package kube

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const podsPath = "/api/v1/pods"

func podPath(pod *corev1.Pod) string {
	return "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
}

// PodsOn lists a node's pods from the server, for decisions that must not rest on a copy.
func (c *Client) PodsOn(ctx context.Context, node string) ([]*corev1.Pod, error) {
	return listAll[corev1.Pod](ctx, c, podsPath+"?fieldSelector="+url.QueryEscape("spec.nodeName="+node))
}

// Volumes returns every persistent volume and claim, which tie pods to nodes.
func (c *Client) Volumes(ctx context.Context) ([]*corev1.PersistentVolume, []*corev1.PersistentVolumeClaim, error) {
	volumes, err := listAll[corev1.PersistentVolume](ctx, c, "/api/v1/persistentvolumes")
	if err != nil {
		return nil, nil, err
	}
	claims, err := listAll[corev1.PersistentVolumeClaim](ctx, c, "/api/v1/persistentvolumeclaims")
	return volumes, claims, err
}

// onlyThisPod keeps a deletion from hitting a successor with the same name, as in a StatefulSet.
func onlyThisPod(pod *corev1.Pod) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
}

// Evict asks for the pod's removal within its disruption budget.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod) error {
	return c.call(ctx, http.MethodPost, podPath(pod)+"/eviction", policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: c.groupVersion("policy", 22), Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: onlyThisPod(pod),
	}, nil)
}

// DeletePod removes a pod that no budget covers, such as a DaemonSet's. One that is gone is no error.
func (c *Client) DeletePod(ctx context.Context, pod *corev1.Pod) error {
	options := onlyThisPod(pod)
	options.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}
	err := c.call(ctx, http.MethodDelete, podPath(pod), options, nil)
	if HasStatus(err, http.StatusNotFound) || HasStatus(err, http.StatusConflict) {
		return nil
	}
	return err
}

// Replicas returns how many pods a controller wants: zero if it is gone, nil if that cannot be told.
func (c *Client) Replicas(ctx context.Context, apiVersion, kind, namespace, name string) (*int, error) {
	prefix := "/apis/"
	if apiVersion == "v1" {
		prefix = "/api/"
	}
	var controller struct{ Spec struct{ Replicas *int } }
	err := c.get(ctx, prefix+apiVersion+"/namespaces/"+namespace+"/"+strings.ToLower(kind)+"s/"+name, &controller)
	if refusal, ok := errors.AsType[*StatusError](err); ok && refusal.Status.Code == http.StatusNotFound {
		// The path is a guess for a custom kind, so only a reply that names the object says that it is gone.
		if details := refusal.Status.Details; details != nil && details.Name == name {
			return new(0), nil
		}
		return nil, nil
	}
	return controller.Spec.Replicas, err
}

// DaemonSetLacksPods reports whether a DaemonSet wants more pods than that. One that is gone wants none.
func (c *Client) DaemonSetLacksPods(ctx context.Context, apiVersion, namespace, name string, pods int) (bool, error) {
	var set struct {
		Status struct{ DesiredNumberScheduled int }
	}
	err := c.get(ctx, "/apis/"+apiVersion+"/namespaces/"+namespace+"/daemonsets/"+name, &set)
	if HasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return pods < set.Status.DesiredNumberScheduled, err
}

// Ref returns namespace/name.
func Ref(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }
