// Package engine runs a plan. It knows order, approval and failure, and nothing of clusters or terminals.
package engine

import (
	"cmp"
	"context"
	"errors"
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
	// undone is true when a job that ended early has put its node back.
	undone bool
}

// ErrOutOfTime ends a run whose next node would not have finished by the plan's deadline.
var ErrOutOfTime = errors.New("out of time")

// Run goes through the phases until the plan is done, a job fails, time is up or the operator stops. It returns the results
// of the jobs that started, and the failure that ended it, or ErrStopped, or one that was skipped, or ErrOutOfTime.
func (e *Engine) Run(p *plan.Plan) ([]JobResult, error) {
	var results []JobResult
	var skipped error
	for _, phase := range p.Phases {
		if err := context.Cause(e.Desk.Working); err != nil {
			return results, err
		}
		e.Log.Emit(event.Event{Type: event.PhaseStarted, Message: phase.Name})
		ended := e.runPhase(phase, p.Until)
		results = append(results, ended...)
		unfinished := len(ended) < len(phase.Jobs)
		for _, result := range ended {
			switch failure, failed := errors.AsType[*StepError](result.Err); {
			case failed && failure.Skipped:
				skipped = failure
			case failed:
				return results, failure
			case result.Err != nil:
				unfinished = true
			}
		}
		if unfinished {
			return results, cmp.Or(context.Cause(e.Desk.Working), skipped, ErrOutOfTime)
		}
	}
	return results, skipped
}
