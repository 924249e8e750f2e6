package actions

import (
	"context"
	"slices"

	"nodelift/internal/event"
	"nodelift/internal/hook"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// WhileDrained puts the cordon, the drain, the return to service and the operator's hooks around the steps.
func (n *Node) WhileDrained(steps ...plan.Step) []plan.Step {
	var before []plan.Step
	if n.Facts.Mark() == nil { // a node that is out already may be the very thing that the gate waits for
		before = n.gate(hook.BeforeDrain, "drain")
	}
	return slices.Concat(before, []plan.Step{n.Cordon(), n.Drain()}, steps,
		n.gate(hook.BeforeUncordon, "uncordon"), []plan.Step{n.Uncordon(), n.Workloads()}, n.afterNode())
}

func (n *Node) call(point hook.Point, step string) hook.Call {
	return hook.Call{Point: point, Run: n.ID, Operation: n.Operation, Target: n.Target.String(), Host: n.Facts.Name, Node: n.Name(), Step: step}
}

func (n *Node) gate(point hook.Point, step string) []plan.Step {
	if !n.Hooks.Has(point) {
		return nil
	}
	return []plan.Step{{
		Step:       event.Step{ID: string(point), What: "Wait for your " + string(point) + " hook to pass", Why: "It knows what nodelift cannot, such as whether storage has healed."},
		Cancelable: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			return n.Hooks.Gate(ctx, report, n.call(point, step))
		},
	}}
}

func (n *Node) afterNode() []plan.Step {
	if !n.Hooks.Has(hook.AfterNode) {
		return nil
	}
	return []plan.Step{{
		Step: event.Step{ID: string(hook.AfterNode), What: "Run your " + string(hook.AfterNode) + " hook", Why: "The node and its workloads are back."},
		Do: func(ctx context.Context, report wait.Reporter) error {
			n.Hooks.Tell(ctx, report, n.call(hook.AfterNode, "workloads"))
			return nil
		},
	}}
}
