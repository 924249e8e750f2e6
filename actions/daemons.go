package actions

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// awaitDaemons waits for the DaemonSets that had a Ready pod on the node when it was cordoned.
// They are its network, storage and logging, which the pods that land after the uncordon rely on.
func (n *Node) awaitDaemons(ctx context.Context, report wait.Reporter) error {
	return n.await(ctx, report, wait.Condition{For: "the node's DaemonSet pods", Timeout: n.ReadyTimeout, Probe: func(ctx context.Context) (string, error) {
		var missing []string
		for _, set := range n.evicted {
			if !set.IsDaemonSet() {
				continue
			}
			trouble, err := n.daemonTrouble(ctx, set)
			if err != nil {
				return "", err
			}
			if trouble != "" {
				missing = append(missing, fmt.Sprintf("DaemonSet %s/%s has no Ready pod here (%s)", set.Namespace, set.Name, trouble))
			}
		}
		return words.List(missing, 3), nil
	}}, kube.PodsOnNode(n.Name()))
}

func (n *Node) daemonTrouble(ctx context.Context, set drain.Workload) (string, error) {
	pods, err := n.Mirror.Pods(kube.PodsOnNode(n.Name()))
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return !kube.OwnedByDaemonSet(pod) || pod.Namespace != set.Namespace || kube.Controller(pod).Name != set.Name
	})
	switch {
	case err != nil || slices.ContainsFunc(pods, kube.PodReady):
		return "", err
	case len(pods) > 0:
		return pods[0].Name + ": " + kube.PodTrouble(pods[0]), nil
	}
	// The set may have been deleted meanwhile, or no longer select this node.
	if lacks, err := n.API.DaemonSetLacksPods(ctx, set.APIVersion, set.Namespace, set.Name, len(n.podsOf(set.UID))); err != nil || !lacks {
		return "", err
	}
	return "none has been created", nil
}
