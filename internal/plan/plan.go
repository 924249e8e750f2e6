// Package plan holds steps as values, so that showing, running and resuming are one mechanism.
package plan

import (
	"context"
	"fmt"
	"iter"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/wait"
)

// Step is one thing done to one host. Running it twice is safe.
type Step struct {
	event.Step
	// Probe, if set, returns what is left to do. With nothing left the step is skipped,
	// and after Do nothing may be left: that is the step's proof. A step without one proves itself in Do.
	Probe func(ctx context.Context) (left string, err error)
	Do    func(ctx context.Context, report wait.Reporter) error
	// Undo, if set, runs when the job ends early and has not committed.
	Undo func(ctx context.Context, report wait.Reporter) error
	// Commits marks a step after whose start the node may serve again only once the job has proved it.
	Commits bool
	// Harmless, if set, tells whether a failure has changed nothing, so that the step has not committed after all.
	Harmless func(ctx context.Context, failure error) bool
	// Cancelable marks a step that a request to stop may cut short, unless the job has committed.
	Cancelable bool
	// Early marks a job's leading steps that take nothing out of service, and so may run before its turn.
	Early bool
}

// Job is one host's steps within a phase.
type Job struct {
	Host  string
	Steps []Step
	// Node is the name of a worker's Node. Nodes are out together only within one Zone,
	// and the first of each Kind goes alone, before the window opens.
	Node, Zone, Kind string
	// Alone keeps every other job from running beside this one.
	Alone bool
	// Committed is true for a node that an earlier run left out of service.
	Committed bool
	// ReadOnly is true for a job that only verifies.
	ReadOnly bool
	// Skippable is true if the rest of the plan does not depend on this job.
	Skippable bool
	// Diagnose, if set, looks into a failure. Finish, if set, records that the job has succeeded.
	Diagnose func(ctx context.Context, failure error, committed bool) *event.Diagnosis
	Finish   func(ctx context.Context) error
}

// Phase is a set of jobs that all finish before the next phase starts.
type Phase struct {
	Name string
	Jobs []*Job
	// Limit is how many jobs may run at once. Zero is for work that takes no node out of service:
	// all jobs run together, on one approval.
	Limit int
	// Failures is how many skippable jobs may fail before the run ends. One that leaves its node out still counts against Limit.
	Failures int
	// Look, if set, judges by the cluster as it is now. The channel is closed when that has changed.
	Look func() (Conflict, <-chan struct{})
	// Follows is true for a phase that finishes something begun, and so runs past the plan's deadline.
	Follows bool
}

// Conflict says why a job's node may not be out beside those of the others, or returns "". It is pure.
type Conflict func(job *Job, out []*Job) string

// Plan covers one hop.
type Plan struct {
	Notes  []string
	Phases []Phase
	// Until, unless zero, keeps a job from starting if it is not expected to finish by then.
	Until time.Time
}

// Add appends the job, unless it has no steps.
func (p *Phase) Add(job *Job) {
	if len(job.Steps) > 0 {
		p.Jobs = append(p.Jobs, job)
	}
}

// Add appends the phases that have jobs.
func (p *Plan) Add(phases ...Phase) {
	for _, phase := range phases {
		if len(phase.Jobs) > 0 {
			p.Phases = append(p.Phases, phase)
		}
	}
}

// Jobs yields every job, in order.
func (p *Plan) Jobs() iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		for _, phase := range p.Phases {
			for _, job := range phase.Jobs {
				if !yield(job) {
					return
				}
			}
		}
	}
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Phases) == 0 }

// View returns the plan as front ends show it.
func (p *Plan) View() *event.Plan {
	view := &event.Plan{Notes: p.Notes}
	for _, phase := range p.Phases {
		shown := event.Phase{Name: phase.Name, Order: phase.order()}
		for _, job := range phase.Jobs {
			steps := make([]event.Step, len(job.Steps))
			for i, step := range job.Steps {
				steps[i] = step.Step
			}
			shown.Jobs = append(shown.Jobs, event.Job{Host: job.Host, Steps: steps})
		}
		view.Phases = append(view.Phases, shown)
	}
	return view
}

func (p Phase) order() string {
	switch p.Limit {
	case 0:
		return "all at once, while in service"
	case 1:
		return "one at a time"
	}
	return fmt.Sprintf("the first of each kind alone, then up to %d at a time, as far as is safe", p.Limit)
}
