package engine

import (
	"context"
	"errors"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

const diagnosisTimeout = 20 * time.Second

// StepError is a step that failed.
type StepError struct {
	Host, Step string
	Err        error
	Diagnosis  *event.Diagnosis
	// Skipped is true when the run goes on without this host: by the operator's choice, or, if tolerated, within the failure budget.
	Skipped, tolerated bool
}

func (e *StepError) Error() string { return e.Host + ": " + e.Step + " failed: " + e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }

// Report is the error and its diagnosis, for people.
func (e *StepError) Report() string {
	if e.Diagnosis == nil {
		return e.Err.Error()
	}
	return e.Err.Error() + e.Diagnosis.Text(e.Err.Error())
}

// runUntilGivenUp runs a step, and after each failure does as the operator says, if one is there.
// It also returns whether the job has committed by now.
func (e *Engine) runUntilGivenUp(t turn, step plan.Step, committed bool) (bool, error) {
	job, ctx := t.Job, e.Desk.Alive
	if step.Cancelable {
		ctx = e.Desk.Working
	}
	for stretch := 1; ; {
		err := e.runStep(wait.Stretch(ctx, stretch), job.Host, step)
		if err == nil || errors.Is(err, ErrStopped) {
			return committed || step.Commits, err
		}
		e.failing.Add(1)
		failure := &StepError{Host: job.Host, Step: step.ID, Err: err}
		committed, failure.Diagnosis = e.examine(job, step, err, committed)
		e.Log.Emit(event.Event{Type: event.StepFailed, Host: job.Host, Step: step.ID, Message: failure.Report(), Diagnosis: failure.Diagnosis})
		choice := event.ChooseSkip
		if failure.tolerated = t.tolerate != nil && t.tolerate(job); !failure.tolerated {
			choice = e.decide(job, step, failure)
		}
		switch choice {
		case event.ChooseExtend:
			stretch *= 2
		case event.ChooseRetry:
		case event.ChooseSkip:
			failure.Skipped = true
		default:
			return committed, failure
		}
		e.failing.Add(-1)
		if e.Desk.wake(); failure.Skipped {
			return committed, failure
		}
	}
}

// examine finds out whether a failed step has committed its job, and why it failed.
func (e *Engine) examine(job *plan.Job, step plan.Step, failure error, committed bool) (bool, *event.Diagnosis) {
	ctx, cancel := context.WithTimeout(e.Desk.Alive, diagnosisTimeout)
	defer cancel()
	committed = committed || (step.Commits && (step.Harmless == nil || !step.Harmless(ctx, failure)))
	if job.Diagnose == nil || ctx.Err() != nil {
		return committed, nil
	}
	return committed, job.Diagnose(ctx, failure, committed)
}

// decide returns no choice for a failure that ends the run.
func (e *Engine) decide(job *plan.Job, step plan.Step, failure *StepError) event.Choice {
	if !e.Guided {
		return ""
	}
	_, timedOut := errors.AsType[*wait.TimeoutError](failure.Err)
	answer, err := e.Desk.Ask(event.Event{
		Host: job.Host, Step: step.ID, Message: failure.Report(),
		Question: &event.Question{Kind: event.AskFailure, Step: &step.Step, CanExtend: timedOut, CanSkip: job.Skippable},
	})
	if err != nil || (answer.Choice == event.ChooseSkip && !job.Skippable) {
		return ""
	}
	return answer.Choice
}
