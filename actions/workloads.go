package actions

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// Workloads waits until what the drain evicted is Ready again.
func (n *Node) Workloads() plan.Step {
	return plan.Step{
		Step: event.Step{
			ID:   "workloads",
			What: "Wait for the evicted workloads to be Ready again",
			Why:  "The next drain must not take their remaining replicas. What was unhealthy before is not waited for.",
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			// A workload that has been back once is not this node's concern again: another node's drain may move it.
			away := slices.DeleteFunc(slices.Clone(n.evicted), drain.Workload.IsDaemonSet)
			topics := make([]kube.Topic, len(away))
			for i, workload := range away {
				topics[i] = kube.PodsOwnedBy(workload.UID)
			}
			return n.await(ctx, report, wait.Condition{For: "the evicted workloads", Timeout: n.ReadyTimeout, Probe: func(ctx context.Context) (string, error) {
				var stillAway []drain.Workload
				var missing []string
				for _, workload := range away {
					shortfall, err := n.shortfall(ctx, workload)
					if err != nil {
						return "", err
					}
					if shortfall != "" {
						stillAway, missing = append(stillAway, workload), append(missing, shortfall)
					}
				}
				away = stillAway
				return words.List(missing, 3), nil
			}}, topics...)
		},
	}
}

func (n *Node) shortfall(ctx context.Context, w drain.Workload) (string, error) {
	pods, err := n.Mirror.Pods(kube.PodsOwnedBy(w.UID))
	ready := drain.CountReady(pods)
	if err != nil || ready >= w.Ready {
		return "", err
	}
	// In a wide window some replica is always on its way. Each node answers for its own.
	if ready+n.turns.Excused(n.Name(), w.UID, n.podsOf) >= w.Ready {
		return "", nil
	}
	shortfall := fmt.Sprintf("%s %s/%s has %d of %d Ready", w.Kind, w.Namespace, w.Name, ready, w.Ready)
	if i := slices.IndexFunc(pods, isComing); i >= 0 {
		return fmt.Sprintf("%s (%s: %s)", shortfall, pods[i].Name, kube.PodTrouble(pods[i])), nil
	}
	// No pod is on its way. Either it cannot be created, or the workload was scaled down or rolled out meanwhile.
	if content, err := n.wantsNoMore(ctx, w, ready); err != nil || content {
		return "", err
	}
	return shortfall + " (no replacement has been created)", nil
}

func (n *Node) wantsNoMore(ctx context.Context, w drain.Workload, ready int) (bool, error) {
	wanted, err := n.API.Replicas(ctx, w.APIVersion, w.Kind, w.Namespace, w.Name)
	return err == nil && wanted != nil && ready >= *wanted, err
}

func isComing(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !kube.PodFinished(pod) && !kube.PodReady(pod)
}
