// Package platform is the seam between the engine and the kinds of cluster that it upgrades.
package platform

import (
	"slices"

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
	// Target turns the operator's request, which may be empty, into as exact a version as the facts allow.
	Target(in *preflight.Input) version.Version
	// Upgrade returns the steps that take a node to the target.
	Upgrade(in *preflight.Input, n *actions.Node) Work
	// Config returns the file that the node's service loads when the version does not change.
	Config(n *actions.Node) actions.Config
	// Notes returns what the operator should know before agreeing to an upgrade of these nodes.
	Notes(in *preflight.Input, nodes []*actions.Node) []string
}

// Work is a platform's part of a node's job. The cordon, drain, swap, restart, proofs and uncordon
// around it are the same on every platform.
type Work struct {
	// InService comes before the cordon.
	InService []plan.Step
	// Drained comes after the drain, and ends with the config wait.
	Drained []plan.Step
}

// Plan lays out the work on the given nodes.
func Plan(p Platform, in *preflight.Input, nodes []*actions.Node, maxUnavailable int) *plan.Plan {
	prepare := plan.Phase{Name: "Prepare"}
	unfinished := plan.Phase{Name: "Finish what an earlier run began", Limit: 1}
	controlPlane := plan.Phase{Name: "Control plane", Limit: 1}
	workers := plan.Phase{Name: "Workers", Limit: maxUnavailable}
	components := controlPlaneComponents(in)
	for _, n := range nodes {
		if steps := preparation(in, n); len(steps) > 0 {
			prepare.Jobs = append(prepare.Jobs, &plan.Job{Host: n.Facts.Name, Steps: steps})
		}
		job := &plan.Job{Host: n.Facts.Name, Steps: walk(p, in, n, components), Committed: n.Facts.Mark() != nil}
		switch {
		case job.Committed:
			unfinished.Jobs = append(unfinished.Jobs, job)
		case n.Facts.Roles.ControlPlane:
			controlPlane.Jobs = append(controlPlane.Jobs, job)
		default:
			// The first worker proves the procedure, and an etcd member never shares its absence.
			job.Alone = len(workers.Jobs) == 0 || n.Facts.Roles.Etcd
			workers.Jobs = append(workers.Jobs, job)
		}
	}
	whole := &plan.Plan{}
	for _, phase := range []plan.Phase{prepare, unfinished, controlPlane, workers} {
		whole.Add(phase)
	}
	if in.Operation == preflight.Upgrade && !whole.Empty() {
		whole.Notes = p.Notes(in, nodes)
	}
	return whole
}

func preparation(in *preflight.Input, n *actions.Node) []plan.Step {
	var steps []plan.Step
	if n.Facts.Machine.Busy {
		steps = append(steps, n.AwaitEarlierCommand())
	}
	if in.Operation == preflight.Upgrade {
		wanted, _ := in.Packages(n.Facts)
		if wanted = n.NotInstalled(wanted); len(wanted) > 0 {
			steps = append(steps, n.Download(wanted))
		}
	}
	return steps
}

// walk is the whole procedure for one node.
func walk(p Platform, in *preflight.Input, n *actions.Node, components actions.Components) []plan.Step {
	work := Work{Drained: []plan.Step{n.ConfigWait(p.Config(n))}}
	if in.Operation == preflight.Upgrade {
		work = p.Upgrade(in, n)
	}
	isControlPlane := n.Facts.Roles.ControlPlane
	swapMustGo, why := p.SwapMustGo(in, n.Facts)
	return slices.Concat(
		When(isControlPlane && len(components) > 1, n.Peers(components)),
		work.InService,
		[]plan.Step{n.Cordon(), n.Drain()},
		When(swapMustGo, n.SwapOff(why)),
		work.Drained,
		[]plan.Step{n.Restart(), n.Ready()},
		When(isControlPlane, n.ControlPlane(components)),
		[]plan.Step{n.Uncordon(), n.Workloads()},
	)
}

// When returns the steps if the condition holds, and none otherwise.
func When(condition bool, steps ...plan.Step) []plan.Step {
	if !condition {
		return nil
	}
	return steps
}

func controlPlaneComponents(in *preflight.Input) actions.Components {
	components := actions.Components{}
	for _, h := range in.ControlPlane() {
		if h.Node != nil {
			components[h.Node.Name] = actions.ComponentsOf(in.API.PodsOn[h.Node.Name])
		}
	}
	return components
}
