package engine

import (
	"context"
	"slices"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
)

// turn is a job as its phase hands it out.
type turn struct {
	*plan.Job
	shared bool
	early  *headStart
	// tolerate, if set, reports whether the run goes on although the job has failed.
	tolerate func(*plan.Job) bool
}

// runJob takes one host through its steps. A job that ends early is undone, unless it has committed;
// one that has committed is finished even after a request to stop, as that is its only safe point.
func (e *Engine) runJob(t turn) (result JobResult) {
	job, shared, start := t.Job, t.shared, time.Now()
	defer func() { result.Job, result.Took, result.Shared = job, time.Since(start), shared }()
	e.Log.Emit(event.Event{Type: event.HostStarted, Host: job.Host})

	committed := job.Committed
	var begun []plan.Step
	for _, step := range job.Steps[t.early.await():] {
		result.Err = context.Cause(e.Desk.Working)
		if result.Err == nil && !shared {
			asked := time.Now()
			result.Err = e.Desk.permit(job, step, result.Began)
			start = start.Add(time.Since(asked)) // the operator's time is not the job's
		}
		if committed && result.Began {
			result.Err = context.Cause(e.Desk.Alive)
		}
		if result.Err == nil {
			result.Began, begun = true, append(begun, step)
			step.Cancelable = step.Cancelable && !committed
			committed, result.Err = e.runUntilGivenUp(t, step, committed)
		}
		if result.Err != nil {
			result.undone = !committed && e.undo(job, begun)
			return result
		}
	}
	if job.Finish != nil {
		report := e.startReporting(job.Host, plan.Step{})
		if err := persist(e.Desk.Alive, report, job.Finish); err != nil {
			report.Note("its end could not be recorded: " + err.Error())
		}
		report.stop()
	}
	e.Log.Emit(event.Event{Type: event.HostDone, Host: job.Host})
	return result
}

// undo stops at the first step that cannot be undone: a node whose service is down must keep its cordon.
func (e *Engine) undo(job *plan.Job, begun []plan.Step) bool {
	for _, step := range slices.Backward(begun) {
		if step.Undo == nil || e.Desk.Alive.Err() != nil {
			continue
		}
		report := e.startReporting(job.Host, step)
		err := persist(e.Desk.Alive, report, func(ctx context.Context) error { return step.Undo(ctx, report) })
		if report.stop(); err != nil {
			report.Note("could not be undone: " + err.Error())
			return false
		}
		report.Note("undone")
	}
	return true
}
