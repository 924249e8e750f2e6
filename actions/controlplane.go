package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// WatchControlPlane tells the run which pods and which etcd have to stay whole.
// etcd goes unwatched only if preflight could not ask it, and the operator has waived that.
func (r *Run) WatchControlPlane(cluster *facts.Cluster, nodes map[*facts.Host]*Node, etcdWaived bool) {
	r.components = map[string][]string{}
	for _, h := range cluster.ControlPlane() {
		if (cluster.Etcd != nil || !etcdWaived) && h.Readable() {
			r.etcdClients = append(r.etcdClients, nodes[h])
		}
		if h.Node == nil {
			continue
		}
		var names []string
		for _, pod := range cluster.API.PodsOn[h.Node.Name] {
			if pod.Namespace == metav1.NamespaceSystem && kube.IsMirror(pod) {
				names = append(names, pod.Name)
			}
		}
		r.components[h.Node.Name] = names
	}
}

// ControlPlane proves the host's own control plane, which a new kubelet may restart after it has said Ready.
func (n *Node) ControlPlane() plan.Step {
	span := 2 * n.SettleTime()
	return plan.Step{
		Step: event.Step{
			ID:   "control-plane",
			What: fmt.Sprintf("Wait for this host's own API server and control-plane pods to stay up for %s, and for its etcd member", span),
			Why:  "They may restart after the Node has reported Ready, and the cluster's address may be answered by another host.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			own, err := n.API.OnHost(n.Host.Dial, n.Layout.OwnAPI(n.Facts.Machine))
			if err != nil {
				return err
			}
			defer own.Close()
			err = n.AwaitSteady(ctx, report, "a steady control plane", span, func(ctx context.Context) (string, string, error) {
				if missing := n.ServerLacks(ctx, own, n.Target); missing != "" {
					return "", missing, nil
				}
				return n.inspectComponents(n.Name())
			}, kube.PodsOnNode(n.Name()))
			if err != nil {
				return err
			}
			return n.awaitOwnMember(ctx, report)
		},
	}
}

// ServerLacks returns "" when the host's own API server is healthy at the wanted release, or at any if that is zero.
func (n *Node) ServerLacks(ctx context.Context, own *kube.Client, wanted version.Version) string {
	running, err := own.Health(ctx)
	switch release := n.Layout.Release(running); {
	case err != nil:
		return "this host's API server: " + err.Error()
	case !wanted.IsZero() && !wanted.Agrees(release):
		return "this host's API server is at " + release.String()
	}
	return ""
}

// inspectComponents returns the containers that run a Node's control-plane pods, and what is not Ready.
func (n *Node) inspectComponents(nodeName string) (containers, missing string, err error) {
	node, err := n.Mirror.Node(nodeName)
	if err != nil {
		return "", "", err
	}
	if !kube.NodeReady(node) {
		return "", "the Node " + nodeName + " is not Ready", nil
	}
	pods, err := n.Mirror.Pods(kube.PodsOnNode(nodeName))
	var running, troubled []string
	for _, name := range n.components[nodeName] {
		i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Namespace == metav1.NamespaceSystem && pod.Name == name })
		switch {
		case i < 0:
			troubled = append(troubled, name+" is missing")
		case !kube.PodReady(pods[i]):
			troubled = append(troubled, name+" is "+kube.PodTrouble(pods[i]))
		default:
			for _, status := range pods[i].Status.ContainerStatuses {
				running = append(running, status.ContainerID)
			}
		}
	}
	return strings.Join(running, " "), strings.Join(troubled, ", "), err
}
