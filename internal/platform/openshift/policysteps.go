package openshift

import (
	"context"
	"encoding/json"
	"slices"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/schedulerpolicy"
	"nodelift/internal/wait"
)

// editPolicy applies an edit to the policy as it is when the step runs, since the playbook may have rewritten it.
// shown is what the plan expects of it.
func editPolicy(n *actions.Node, what, why string, shown policyFile, edit func(policyFile) policyFile) plan.Step {
	var f policyFile
	return plan.Step{
		Step: event.Step{ID: "scheduler-policy", What: what, Why: why, Diff: shown.diff()},
		Probe: func(ctx context.Context) (string, error) {
			answers, err := n.Host.Ask(ctx, policyProbes(shown.path))
			if err != nil {
				return "", err
			}
			if f = edit(parsePolicy(shown.path, answers)); f.err == nil && !f.changes() && len(f.earlier) != len(f.removed) {
				return removalsPath + " is out of date", nil
			}
			return f.diff(), f.err
		},
		Do: func(ctx context.Context, _ wait.Reporter) error {
			// What was taken out is on record before it leaves the policy, and stays there until it is back.
			if err := recordRemovals(ctx, n, slices.Concat(f.earlier, f.removed)); err != nil {
				return err
			}
			err := n.Edit(ctx, host.Edit{Path: f.path, Change: func(old string) (string, error) {
				if old != f.before.String() {
					return "", host.ErrChanged
				}
				return f.after.String(), nil
			}})
			if err != nil {
				return err
			}
			return recordRemovals(ctx, n, f.removed)
		},
	}
}

func recordRemovals(ctx context.Context, n *actions.Node, removals []schedulerpolicy.Removal) error {
	if len(removals) == 0 {
		return n.Host.Do(ctx, "rm -f "+removalsPath)
	}
	encoded, _ := json.Marshal(removals) // plain strings cannot fail
	return n.Edit(ctx, host.Write(removalsPath, 0o600, string(encoded)+"\n"))
}
