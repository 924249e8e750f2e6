package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
)

// runJob takes one host through its steps. A job that ends early is undone, unless it has committed;
// one that has committed is finished even after a request to stop, as that is its only safe point.
func (e *Engine) runJob(job *plan.Job, shared bool) (result JobResult) {
	start := time.Now()
	defer func() { result.Job, result.Took, result.Shared = job, time.Since(start), shared }()
	e.Log.Emit(event.Event{Type: event.HostStarted, Host: job.Host})

	committed := job.Committed
	var begun []plan.Step
	for _, step := range job.Steps {
		result.Err = context.Cause(e.Desk.Working)
		if result.Err == nil && !shared {
			result.Err = e.Desk.permit(job, step)
		}
		if committed && result.Began {
			result.Err = context.Cause(e.Desk.Alive)
		}
		if result.Err == nil {
			result.Began, committed, begun = true, committed || step.Commits, append(begun, step)
			result.Err = e.runUntilGivenUp(job, step)
		}
		if result.Err != nil {
			if !committed {
				e.undo(job, begun)
			}
			return result
		}
	}
	e.Log.Emit(event.Event{Type: event.HostDone, Host: job.Host})
	return result
}

func (e *Engine) runUntilGivenUp(job *plan.Job, step plan.Step) error {
	for {
		err := e.runStep(job.Host, step)
		if err == nil || errors.Is(err, ErrStopped) {
			return err
		}
		e.failing.Add(1)
		e.Log.Emit(event.Event{Type: event.StepFailed, Host: job.Host, Step: step.ID, Message: err.Error()})
		if !e.Guided || !e.retryWanted(job, step, err) {
			return &StepError{Host: job.Host, Step: step.ID, Err: err}
		}
		e.failing.Add(-1)
		e.Desk.wake()
	}
}

func (e *Engine) retryWanted(job *plan.Job, step plan.Step, failure error) bool {
	answer, err := e.Desk.Ask(event.Event{
		Host: job.Host, Step: step.ID, Message: failure.Error(),
		Question: &event.Question{Kind: event.AskFailure, Step: &step.Step},
	})
	return err == nil && answer.Choice == event.ChooseRetry
}

func (e *Engine) undo(job *plan.Job, begun []plan.Step) {
	for _, step := range slices.Backward(begun) {
		if step.Undo == nil || e.Desk.Alive.Err() != nil {
			continue
		}
		report := e.startReporting(job.Host, step)
		message := "undone"
		if err := persist(e.Desk.Alive, report, step.Undo); err != nil {
			message = "could not be undone: " + err.Error()
		}
		report.stop()
		report.Note(message)
	}
}
