package platform

import (
	"context"
	"slices"
	"time"

	"nodelift/actions"
	"nodelift/internal/diagnosis"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
	"nodelift/internal/window"
)

// Planner lays out a run's work.
type Planner struct {
	Platform Platform
	Input    *preflight.Input
	// Node returns the maker of steps for a host, the same one each time.
	Node func(*facts.Host) *actions.Node
	// MaxUnavailable and MaxFailures count workers.
	MaxUnavailable, MaxFailures int
	// Until is the operator's deadline, if any.
	Until time.Time
	// Notes say what else the operator's settings do to the plan.
	Notes []string
}

// Plan covers the given hosts, and the cluster-wide work.
func (p Planner) Plan(hosts []*facts.Host) *plan.Plan {
	return p.plan(hosts, p.Platform.Cluster(p.Input, p.Node))
}

// Repair covers only the given hosts' own jobs.
func (p Planner) Repair(hosts []*facts.Host) *plan.Plan {
	return p.plan(hosts, ClusterWork{Notes: []string{"This only finishes what an earlier run left out of service. The cluster is checked again after that."}})
}

func (p Planner) plan(hosts []*facts.Host, cluster ClusterWork) *plan.Plan {
	prepare := plan.Phase{Name: "Prepare"}
	unfinished := plan.Phase{Name: "Finish what an earlier run began", Limit: 1, Follows: true}
	controlPlane := plan.Phase{Name: "Control plane", Limit: 1}
	workers := plan.Phase{Name: "Workers", Limit: p.MaxUnavailable, Failures: p.MaxFailures}
	for _, h := range hosts {
		n := p.Node(h)
		work := p.work(n)
		prepare.Add(&plan.Job{Host: h.Name, Steps: work.Ahead})
		job := &plan.Job{Host: h.Name, Steps: p.walk(n, work), Committed: h.Mark() != nil, Skippable: !h.Roles.ControlPlane && !h.Roles.Etcd}
		switch {
		case job.Committed:
			unfinished.Add(job)
		case h.Roles.ControlPlane:
			controlPlane.Add(job)
		default:
			job.Alone = h.Roles.Etcd || work.Alone // an etcd member never shares its absence
			job.Node, job.Zone, job.Kind = n.Name(), window.Zone(h.Node), h.Roles.String()+","+window.Kind(h.Node)
			workers.Add(job)
		}
	}
	if len(workers.Jobs) > 0 {
		run := p.Node(hosts[0]).Run
		workers.Look = window.Look(run.API, run.Mirror, p.Input.API.Forecast)
	}
	whole := &plan.Plan{Until: p.Until}
	whole.Add(slices.Concat([]plan.Phase{prepare, unfinished}, unbroken(slices.Concat(cluster.Before, []plan.Phase{controlPlane}, cluster.After)), []plan.Phase{workers})...)
	if !whole.Empty() {
		whole.Notes = slices.Concat(cluster.Notes, p.Notes)
	}
	return p.withDiagnosis(whole)
}

// unbroken keeps a deadline from falling between the phases of the control plane's upgrade.
func unbroken(phases []plan.Phase) []plan.Phase {
	begun := false
	for i, phase := range phases {
		phases[i].Follows, begun = begun, begun || (phase.Limit > 0 && len(phase.Jobs) > 0)
	}
	return phases
}

// Rollback puts one host back to what it had before its unfinished upgrade.
func (p Planner) Rollback(h *facts.Host) *plan.Plan {
	n := p.Node(h)
	steps := slices.Concat([]plan.Step{n.Cordon(), n.Drain()}, p.Platform.Rollback(n).Drained, []plan.Step{n.Restart(), n.Ready(), n.Uncordon(), n.Workloads()})
	// Undoing the cordon would also remove the record that a second attempt needs.
	return p.withDiagnosis(&plan.Plan{Phases: []plan.Phase{{Name: "Roll back", Limit: 1, Jobs: []*plan.Job{{Host: h.Name, Steps: steps, Committed: true}}}}})
}

func (p Planner) withDiagnosis(whole *plan.Plan) *plan.Plan {
	nodes := map[string]*actions.Node{}
	for _, h := range p.Input.Hosts {
		nodes[h.Name] = p.Node(h)
	}
	for job := range whole.Jobs() {
		job.Diagnose = func(ctx context.Context, failure error, committed bool) *event.Diagnosis {
			d := diagnosis.Of(failure.Error(), nodes[job.Host].Evidence(ctx))
			if committed && p.Input.Operation == preflight.Upgrade {
				d.WayBack = p.Platform.WayBack(nodes[job.Host])
			}
			return d
		}
	}
	return whole
}
