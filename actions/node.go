// Package actions holds the steps that every platform is made of, one to a file.
package actions

import (
	"context"
	"slices"
	"time"

	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// CommandTimeout bounds a long command on a host, such as a package install.
const CommandTimeout = 30 * time.Minute

// Settings are the operator's deadlines and consents.
type Settings struct {
	// DrainTimeout and Settle are worked out for each node when they are zero.
	DrainTimeout, Settle        time.Duration
	ConfigTimeout, ReadyTimeout time.Duration
	Consent                     drain.Consent
}

// Run is what the nodes of one run share.
type Run struct {
	Settings
	ID        string
	Operation string
	// Target is zero when the version does not change.
	Target version.Version
	Layout facts.Layout
	API    *kube.Client
	Mirror *kube.Mirror
}

// Node makes the steps for one node, and carries what they pass on to each other.
// Making a step changes nothing.
type Node struct {
	*Run
	Facts *facts.Host
	Host  host.Host

	intent    *host.Intent
	evicted   []drain.Workload
	restarted restart
}

// Node returns the maker of steps for a host that has answered and has a Node.
func (r *Run) Node(h *facts.Host, connection host.Connection) *Node {
	return &Node{Run: r, Facts: h, Host: host.Host{Connection: connection}, intent: h.Machine.Intent}
}

// Name returns the name of the host's Node.
func (n *Node) Name() string { return n.Facts.Node.Name }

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
	intent := host.Intent{Run: n.ID}
	if n.intent != nil {
		intent = *n.intent
	}
	intent.Operation, intent.Target = n.Operation, n.Target.String()
	change(&intent)
	if err := n.Host.WriteIntent(ctx, &intent); err != nil {
		return err
	}
	n.intent = &intent
	return nil
}

// Edit changes files on the host, keeping a backup of each.
func (n *Node) Edit(ctx context.Context, edits ...host.Edit) error {
	intent, err := n.Intent(ctx)
	for i := 0; err == nil && i < len(edits); i++ {
		err = n.Host.EditFile(ctx, intent.BackupDir(), edits[i])
	}
	return err
}

// Once gives a step that leaves no trace of its own a probe: its end goes into the intent record.
func (n *Node) Once(step plan.Step) plan.Step {
	do := step.Do
	step.Probe = func(context.Context) (string, error) {
		if n.intent != nil && slices.Contains(n.intent.Finished, step.ID) {
			return "", nil
		}
		return "it has not run to its end", nil
	}
	step.Do = func(ctx context.Context, report wait.Reporter) error {
		if err := do(ctx, report); err != nil {
			return err
		}
		return n.Record(ctx, func(intent *host.Intent) { intent.Finished = append(slices.Clip(intent.Finished), step.ID) })
	}
	return step
}

// AwaitEarlierCommand lets a command that an earlier run left behind end, before anything is probed.
func (n *Node) AwaitEarlierCommand() plan.Step {
	return plan.Step{
		Step: event.Step{
			ID:   "earlier-command",
			What: "Wait for the command that an earlier run started",
			Why:  "It is still going, and must not be started twice.",
		},
		Cancelable: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			return n.Host.AwaitIdle(ctx, report, CommandTimeout)
		},
	}
}

// await waits for a condition, probing it again whenever one of the topics changes.
func (n *Node) await(ctx context.Context, report wait.Reporter, c wait.Condition, topics ...kube.Topic) error {
	changes := n.Mirror.Subscribe(topics...)
	defer changes.Close()
	c.Wake = changes.C
	return wait.Until(ctx, report, c)
}
