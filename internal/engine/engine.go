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

// StepError is a step that failed.
type StepError struct {
	Host, Step string
	Err        error
}

func (e *StepError) Error() string { return e.Host + ": " + e.Step + " failed: " + e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }

// Run goes through the phases until the plan is done, a job fails or the operator stops.
// It returns the results of the jobs that started, and the first failure or else ErrStopped.
func (e *Engine) Run(p *plan.Plan) ([]JobResult, error) {
	var results []JobResult
	for _, phase := range p.Phases {
		if err := context.Cause(e.Desk.Working); err != nil {
			return results, err
		}
		e.Log.Emit(event.Event{Type: event.PhaseStarted, Message: phase.Name})
		ended := e.runPhase(phase)
		results = append(results, ended...)
		if i := slices.IndexFunc(ended, func(r JobResult) bool { return r.Err != nil && !errors.Is(r.Err, ErrStopped) }); i >= 0 {
			return results, ended[i].Err
		}
		if len(ended) < len(phase.Jobs) || slices.ContainsFunc(ended, func(r JobResult) bool { return r.Err != nil }) {
			return results, context.Cause(e.Desk.Working)
		}
	}
	return results, nil
}

func (e *Engine) runPhase(phase plan.Phase) []JobResult {
	together := phase.Limit == 0
	if together && e.Desk.permit(nil, phase.Jobs[0].Steps[0]) != nil {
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
