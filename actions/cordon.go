package actions

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Cordon closes the node to new pods, and marks it as this run's in the same patch.
func (n *Node) Cordon() plan.Step {
	return plan.Step{
		Step: event.Step{ID: "cordon", What: "Cordon the node", Why: "No new pod may land on it while it is worked on."},
		// A cordon that reported an error may have been applied, and the reverse, so it is read back.
		Probe: func(ctx context.Context) (string, error) {
			node, err := n.API.Node(ctx, n.Name())
			if err != nil {
				return "", err
			}
			if mark := facts.MarkOf(node); mark != nil && mark.Operation == n.Operation && node.Spec.Unschedulable {
				n.evicted = mark.Workloads
				return "", nil
			}
			return "the Node is not cordoned by nodelift", nil
		},
		Do:         n.cordon,
		Undo:       n.release,
		Cancelable: true,
	}
}

func (n *Node) cordon(ctx context.Context, report wait.Reporter) error {
	if err := n.awaitRoom(ctx, report); err != nil {
		return err
	}
	// Pods have moved since preflight, and a drain that will be refused should not cost a cordon.
	if err := n.CheckLosses(ctx); err != nil {
		return err
	}
	pods, err := n.Mirror.Pods(kube.PodsOnNode(n.Name()))
	if err != nil {
		return err
	}
	node, err := n.API.Node(ctx, n.Name())
	if err != nil {
		return err
	}
	mark := facts.MarkOf(node)
	if mark == nil {
		mark = &facts.Mark{WasCordoned: node.Spec.Unschedulable, Workloads: drain.Workloads(pods, n.podsOf)}
	}
	mark.Run, mark.Operation, mark.Target = n.ID, n.Operation, n.Target.String()
	return n.API.SetCordon(ctx, node, true, map[string]*string{facts.MarkAnnotation: mark.Annotation()})
}

func (n *Node) podsOf(owner types.UID) []*corev1.Pod {
	pods, _ := n.Mirror.Pods(kube.PodsOwnedBy(owner)) // the caller has just seen that the mirror is in touch
	return pods
}

// Uncordon puts the node back as the operator had it.
func (n *Node) Uncordon() plan.Step {
	step := event.Step{ID: "uncordon", What: "Uncordon the node", Why: "It has proved itself, and can take pods again."}
	if mark := n.Facts.Mark(); (mark == nil && n.Facts.Node.Spec.Unschedulable) || (mark != nil && mark.WasCordoned) {
		step.What, step.Why = "Remove nodelift's mark, and leave the node cordoned", "It was cordoned before the run."
	}
	return plan.Step{
		Step: step,
		Probe: func(ctx context.Context) (string, error) {
			node, err := n.API.Node(ctx, n.Name())
			if err == nil && (n.intent != nil || facts.MarkOf(node) != nil) {
				return "the Node still carries nodelift's mark", nil
			}
			return "", err
		},
		Do: n.release,
	}
}

// release removes the mark last: a run that dies before that is found by it and finished.
func (n *Node) release(ctx context.Context, _ wait.Reporter) error {
	if err := n.Forget(ctx); err != nil {
		return err
	}
	node, err := n.API.Node(ctx, n.Name())
	if err != nil {
		return err
	}
	mark := facts.MarkOf(node)
	if mark == nil {
		return nil
	}
	return n.API.SetCordon(ctx, node, mark.WasCordoned, map[string]*string{facts.MarkAnnotation: nil})
}
