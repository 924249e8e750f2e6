package engine

import (
	"context"

	"nodelift/internal/event"
	"nodelift/internal/plan"
)

// headStart is a job's early steps, run before its turn.
type headStart struct {
	over chan struct{}
	// done counts the steps that have succeeded. It is valid once over is closed.
	done int
}

type headStarts map[*plan.Job]*headStart

// startEarlySteps gets as many nodes ready as can follow those in hand. All at once, they would swamp a registry.
func (r *phaseRun) startEarlySteps(ctx context.Context) {
	if r.closed || !r.Desk.isApproved(nil) {
		return
	}
	for _, job := range r.pending[:min(r.limit, len(r.pending))] {
		if r.early[job] == nil && job.Steps[0].Early {
			h := &headStart{over: make(chan struct{})}
			r.early[job] = h
			go r.runEarly(ctx, job, h)
		}
	}
}

// runEarly leaves a step that fails to the job, which repeats it and handles the failure.
func (e *Engine) runEarly(ctx context.Context, job *plan.Job, h *headStart) {
	defer close(h.over)
	for ; h.done < len(job.Steps) && job.Steps[h.done].Early && ctx.Err() == nil; h.done++ {
		step := job.Steps[h.done]
		if err := e.runStep(ctx, job.Host, step); err != nil {
			if ctx.Err() == nil {
				e.Log.Emit(event.Event{Type: event.Note, Host: job.Host, Step: step.ID, Message: "left for the node's turn: " + err.Error()})
			}
			return
		}
	}
}

// await returns how many of the job's steps are behind it.
func (h *headStart) await() int {
	if h == nil {
		return 0
	}
	<-h.over
	return h.done
}

func (all headStarts) await() {
	for _, h := range all {
		h.await()
	}
}
