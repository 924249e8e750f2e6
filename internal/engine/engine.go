// Package engine runs a plan. It knows order, approval and failure, and nothing of clusters or terminals.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
)

// Engine runs plans.
type Engine struct {
	Log  *event.Log
	Desk *Desk
	// Guided is true when somebody is there to decide about a failed step.
	Guided bool
	// Checkpoint runs between a step's announcement and its start, which an error prevents.
	Checkpoint func(ctx context.Context) error

	// failing counts the jobs whose failure is not retried yet. Nothing new starts while there is one.
	failing atomic.Int32
}

// JobResult is how one job ended. Err is nil, ErrStopped or a *StepError.
type JobResult struct {
	Job  *plan.Job
	Took time.Duration
	Err  error
	// Began is false when no step of the job started.
	Began bool
	// Shared is true for a job of a phase that takes no node out of service.
	Shared bool
}

// Run goes through the phases until the plan is done, a job fails or the operator stops.
// It returns the results of the jobs that started, and the failure that ended it, or ErrStopped, or one that was skipped.
func (e *Engine) Run(p *plan.Plan) ([]JobResult, error) {
	var results []JobResult
	var skipped error
	for _, phase := range p.Phases {
		if err := context.Cause(e.Desk.Working); err != nil {
			return results, err
		}
		e.Log.Emit(event.Event{Type: event.PhaseStarted, Message: phase.Name})
		ended := e.runPhase(phase)
		results = append(results, ended...)
		stopped := len(ended) < len(phase.Jobs)
		for _, result := range ended {
			switch failure, failed := errors.AsType[*StepError](result.Err); {
			case failed && failure.Skipped:
				skipped = failure
			case failed:
				return results, failure
			case result.Err != nil:
				stopped = true
			}
		}
		if stopped {
			return results, context.Cause(e.Desk.Working)
		}
	}
	return results, skipped
}

func (e *Engine) runPhase(phase plan.Phase) []JobResult {
	together := phase.Limit == 0
	if together && e.Desk.permit(nil, phase.Jobs[0].Steps[0], false) != nil {
		return nil
	}
	var results []JobResult
	var running []*plan.Job
	pending := phase.Jobs
	ended := make(chan JobResult)
	for {
		if e.Desk.Working.Err() == nil && e.failing.Load() == 0 {
			starting := next(pending, running, e.limit(phase))
			pending, running = pending[len(starting):], append(running, starting...)
			for _, job := range starting {
				go func() { ended <- e.runJob(job, together) }()
			}
		}
		if len(running) == 0 {
			return results
		}
		select {
		case result := <-ended:
			results = append(results, result)
			running = slices.DeleteFunc(running, func(job *plan.Job) bool { return job == result.Job })
		case <-e.Desk.changed:
		}
	}
}

func (e *Engine) limit(phase plan.Phase) int {
	switch {
	case phase.Limit == 0:
		return len(phase.Jobs)
	case !e.Desk.isApproved(nil):
		return 1 // an operator who approves each step follows one node
	}
	return phase.Limit
}
