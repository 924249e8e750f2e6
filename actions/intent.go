package actions

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Intent returns the host's intent record, which it writes first if there is none.
// Every step that changes the host goes through it.
func (n *Node) Intent(ctx context.Context) (*host.Intent, error) {
	if n.intent == nil || n.intent.Operation != n.Operation {
		if err := n.Record(ctx, func(*host.Intent) {}); err != nil {
			return nil, err
		}
	}
	return n.intent, nil
}

// Record changes the intent record, on the host before in memory.
func (n *Node) Record(ctx context.Context, change func(*host.Intent)) error {
	intent := host.Intent{Run: n.BackupName}
	if n.intent != nil {
		intent = *n.intent
	}
	intent.Operation, intent.Target = n.Operation, n.Target.String()
	intent.Finished, intent.Begun = slices.Clone(intent.Finished), maps.Clone(intent.Begun)
	change(&intent)
	if err := n.Host.WriteIntent(ctx, &intent); err != nil {
		return err
	}
	n.intent = &intent
	return nil
}

// Forget removes the intent record from a host that has nothing left to put back.
func (n *Node) Forget(ctx context.Context) error {
	if n.intent == nil {
		return nil
	}
	if err := n.Host.RemoveIntent(ctx); err != nil {
		return err
	}
	n.intent = nil
	return nil
}

// Once gives a step that leaves no trace of its own a probe: its end goes into the intent record.
func (n *Node) Once(step plan.Step) plan.Step { return n.onceAs(step.ID, step) }

func (n *Node) onceAs(name string, step plan.Step) plan.Step {
	do := step.Do
	step.Probe = func(context.Context) (string, error) {
		if n.intent != nil && slices.Contains(n.intent.Finished, name) {
			return "", nil
		}
		return "it has not run to its end", nil
	}
	step.Do = func(ctx context.Context, report wait.Reporter) error {
		if err := do(ctx, report); err != nil {
			return err
		}
		return n.Record(ctx, func(intent *host.Intent) { intent.Finished = append(intent.Finished, name) })
	}
	return step
}

// HasBegun reports whether the long command of that name was started and has not succeeded.
func (n *Node) HasBegun(name string) bool { return n.intent.HasBegun(name) }

// Resumable runs a long command under a key that stays in the intent record until it has succeeded,
// so that any later run knows that it was begun, and can take it up.
func (n *Node) Resumable(ctx context.Context, name string, run func(key string) error) error {
	if !n.intent.HasBegun(name) {
		err := n.Record(ctx, func(intent *host.Intent) {
			if intent.Begun == nil {
				intent.Begun = map[string]string{}
			}
			intent.Begun[name] = name + "-" + strings.ToLower(rand.Text()[:10])
		})
		if err != nil {
			return err
		}
	}
	if err := run(n.intent.Begun[name]); err != nil {
		return err
	}
	return n.Record(ctx, func(intent *host.Intent) { delete(intent.Begun, name) })
}
