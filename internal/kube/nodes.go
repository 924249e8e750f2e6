package kube

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const nodesPath = "/api/v1/nodes"

// Node reads a Node from the server, for decisions that must not rest on a copy.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	var node corev1.Node
	return &node, c.get(ctx, nodesPath+"/"+name, &node)
}

// SetCordon sets the cordon and annotations in a single patch; a nil value removes an annotation.
// It fails with a conflict if the Node has changed since it was read.
func (c *Client) SetCordon(ctx context.Context, node *corev1.Node, cordoned bool, annotations map[string]*string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec struct {
			Unschedulable bool `json:"unschedulable"`
		} `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations, patch.Spec.Unschedulable = node.ResourceVersion, annotations, cordoned
	var patched metav1.PartialObjectMetadata
	err := c.call(ctx, http.MethodPatch, nodesPath+"/"+node.Name, patch, &patched)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.patched = max(c.patched, revision(patched.ResourceVersion))
	return err
}

func (c *Client) latestPatch() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.patched
}

// NodeEvents returns the events about Nodes that the server still has.
func (c *Client) NodeEvents(ctx context.Context) ([]*corev1.Event, error) {
	return listAll[corev1.Event](ctx, c, "/api/v1/events?fieldSelector="+url.QueryEscape("involvedObject.kind=Node"))
}

// KubeletHealthy returns nil when the API server can reach the node's kubelet, which takes its serving certificate.
func (c *Client) KubeletHealthy(ctx context.Context, name string) error {
	return c.get(ctx, nodesPath+"/"+name+"/proxy/healthz", nil)
}

// Condition returns the Node's condition of that type, or the zero value.
func Condition(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// HasCondition reports whether the Node says that any of the conditions is true.
func HasCondition(node *corev1.Node, kinds ...corev1.NodeConditionType) bool {
	return slices.ContainsFunc(kinds, func(kind corev1.NodeConditionType) bool { return Condition(node, kind).Status == corev1.ConditionTrue })
}

// NodeReady reports what the Node says, which may be stale.
func NodeReady(node *corev1.Node) bool { return HasCondition(node, corev1.NodeReady) }

// EnsureCordon cordons or uncordons a Node, unless it is so already.
func (c *Client) EnsureCordon(ctx context.Context, name string, cordoned bool) error {
	node, err := c.Node(ctx, name)
	if err != nil || node.Spec.Unschedulable == cordoned {
		return err
	}
	return c.SetCordon(ctx, node, cordoned, nil)
}
