// Package platform is the seam between the engine and the kinds of cluster that it upgrades.
package platform

import (
	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

// Platform knows one kind of cluster: its paths, packages, version rules and order of steps.
// Nothing in it performs I/O, but the steps that it makes do.
type Platform interface {
	preflight.Rules
	Name() string
	Layout() facts.Layout
	// Recognise returns the platform that the control-plane hosts turn out to have. It has the same Layout.
	Recognise(in *preflight.Input) Platform
	// Upgrade returns the steps that take a node to the target.
	Upgrade(in *preflight.Input, n *actions.Node) Work
	// Config returns the file that the node's service loads when the version does not change.
	Config(n *actions.Node) actions.Config
	// Cluster returns the work that is no single node's. node gives the maker of steps for any host that has a Node.
	Cluster(in *preflight.Input, node func(*facts.Host) *actions.Node) ClusterWork

	// WayBack says how to undo the upgrade of a host that failed.
	WayBack(n *actions.Node) string
	// RollbackTarget returns the version that a failed host can be put back to, and Rollback the steps for that.
	RollbackTarget(h *facts.Host) (version.Version, error)
	Rollback(n *actions.Node) Work
}

// Work is a platform's part of a node's job. The cordon, drain, swap, restart, proofs and uncordon
// around it are the same on every platform.
type Work struct {
	// Ahead runs on all nodes at once, before anything changes.
	Ahead []plan.Step
	// InService comes before the cordon.
	InService []plan.Step
	// Drained comes after the drain, and ends with the config wait. With none, the kubelet is not restarted,
	// and the node is drained only if its swap has to go.
	Drained []plan.Step
	// Alone keeps every other node in service meanwhile.
	Alone bool
}

// ClusterWork comes before and after the control-plane hosts' own jobs.
type ClusterWork struct {
	Before, After []plan.Phase
	// Notes are what the operator should know before agreeing.
	Notes []string
}

// When returns the steps if the condition holds, and none otherwise.
func When(condition bool, steps ...plan.Step) []plan.Step {
	if !condition {
		return nil
	}
	return steps
}
