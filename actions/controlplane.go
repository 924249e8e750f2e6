package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/etcd"
	"nodelift/internal/event"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Components lists, by Node, the names of its control plane's static pods.
type Components map[string][]string

// ComponentsOf picks the control plane's static pods from those on a node.
func ComponentsOf(pods []*corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		if pod.Namespace == metav1.NamespaceSystem && kube.IsMirror(pod) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Peers keeps a control-plane host in service while any of the others is not whole.
func (n *Node) Peers(components Components) plan.Step {
	return plan.Step{
		Step: event.Step{
			ID:   "peers",
			What: "Check that the other control-plane hosts are whole",
			Why:  "With one of them down already, losing this one could cost etcd its quorum.",
		},
		Cancelable: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			return wait.Until(ctx, report, wait.Condition{For: "the other control-plane hosts", Timeout: n.ReadyTimeout, Probe: func(context.Context) (string, error) {
				for peer, names := range components {
					if peer == n.Name() {
						continue
					}
					if _, missing, err := n.inspectComponents(peer, names); err != nil || missing != "" {
						return missing, err
					}
				}
				return "", nil
			}})
		},
	}
}

// AwaitQuorum holds a change that restarts etcd's members while one of them could not be spared.
func (n *Node) AwaitQuorum(ctx context.Context, report wait.Reporter) error {
	return wait.Until(ctx, report, wait.Condition{For: "etcd to be able to spare a member", Timeout: n.ReadyTimeout, Probe: func(ctx context.Context) (string, error) {
		health, err := etcd.Survey(ctx, n.Host, n.Layout.Etcd(n.Facts.Machine))
		if err != nil {
			return err.Error(), nil
		}
		if quorum := health.Quorum(); quorum.Fragile() {
			return "etcd lacks " + strings.Join(quorum.Absent, ", "), nil
		}
		return "", nil
	}})
}

// ControlPlane proves the host's own control plane, which a new kubelet may restart after it has said Ready.
func (n *Node) ControlPlane(components Components) plan.Step {
	span := 2 * n.SettleTime()
	return plan.Step{
		Step: event.Step{
			ID:   "control-plane",
			What: fmt.Sprintf("Wait for the API and this host's control-plane pods to stay up for %s", span),
			Why:  "A new kubelet may re-create them after it has reported Ready, and the next node needs the API.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			return n.AwaitSteady(ctx, report, "a steady control plane", span, func(ctx context.Context) (string, string, error) {
				if err := n.API.Healthy(ctx); err != nil {
					return "", "", err
				}
				return n.inspectComponents(n.Name(), components[n.Name()])
			}, kube.PodsOnNode(n.Name()))
		},
	}
}

// inspectComponents returns the containers that run the named pods, and what is not Ready.
func (n *Node) inspectComponents(nodeName string, names []string) (containers, missing string, err error) {
	node, err := n.Mirror.Node(nodeName)
	if err != nil {
		return "", "", err
	}
	if !kube.NodeReady(node) {
		return "", "the Node " + nodeName + " is not Ready", nil
	}
	pods, err := n.Mirror.Pods(kube.PodsOnNode(nodeName))
	var running, troubled []string
	for _, name := range names {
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
