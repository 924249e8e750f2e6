// Package actions holds the steps that every platform is made of, one to a file.
package actions

import (
	"context"
	"sync/atomic"
	"time"

	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/hook"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/playbook"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// CommandTimeout bounds a long command on a host, such as a package install.
const CommandTimeout = 30 * time.Minute

// Settings are the operator's deadlines, hooks and maintenance.
type Settings struct {
	// DrainTimeout and Settle are worked out for each node when they are zero.
	DrainTimeout, Settle         time.Duration
	ConfigTimeout, ReadyTimeout  time.Duration
	ScriptTimeout, RebootTimeout time.Duration

	Hooks hook.Hooks
	// Script, if set, and Reboot are what a roll does to each drained node.
	Script *Script
	Reboot RebootPolicy
}

// Run is what the nodes of one run share.
type Run struct {
	Settings
	Consent drain.Consent
	// IgnorePressure lets a drain start although other nodes are short of memory.
	IgnorePressure bool
	ID             string
	// BackupName names the directory of backups on each host.
	BackupName string
	Operation  string
	// Target is zero when the version does not change.
	Target version.Version
	Layout facts.Layout
	API    *kube.Client
	Mirror *kube.Mirror
	// Playbooks runs the vendor's playbooks, for what a platform delegates.
	Playbooks *playbook.Runner
	// Emit puts an event on the run's record.
	Emit func(event.Event)

	// components holds, by Node, the names of the control plane's static pods as preflight found them.
	components map[string][]string
	// etcdClients are the hosts that etcd can be asked from.
	etcdClients []*Node
	// snapshotAt is the file and host of the etcd snapshot that this run took.
	snapshotAt atomic.Pointer[string]
	turns      drain.Turns
}

// Node makes the steps for one node, and carries what they pass on to each other.
// Making a step changes nothing.
type Node struct {
	*Run
	Facts *facts.Host
	Host  host.Host

	intent  *host.Intent
	evicted []drain.Workload
	kubelet Service
	// oldHeartbeat is the Node's last one before the latest restart.
	oldHeartbeat time.Time
}

// Node returns the maker of steps for a host that has answered and has a Node.
func (r *Run) Node(h *facts.Host, connection host.Connection) *Node {
	shell := host.Host{Connection: connection}
	return &Node{Run: r, Facts: h, Host: shell, intent: h.Machine.Intent, kubelet: Service{Host: shell, Unit: r.Layout.Unit}}
}

// Name returns the name of the host's Node.
func (n *Node) Name() string { return n.Facts.Node.Name }

// Close ends a job that has no uncordon to remove its intent record.
func (n *Node) Close() plan.Step {
	return plan.Step{
		Step: event.Step{ID: "close", What: "Remove nodelift's record of unfinished work", Why: "Nothing is left to put back on this host."},
		Do:   func(ctx context.Context, _ wait.Reporter) error { return n.Forget(ctx) },
	}
}

// await waits for a condition, probing it again whenever one of the topics changes.
func (n *Node) await(ctx context.Context, report wait.Reporter, c wait.Condition, topics ...kube.Topic) error {
	changes := n.Mirror.Subscribe(topics...)
	defer changes.Close()
	c.Wake = changes.C
	return wait.Until(ctx, report, c)
}
