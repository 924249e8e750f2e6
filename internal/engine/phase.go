package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
)

// restFactor keeps deciding to a fifth of a core, however large and busy the cluster is.
const restFactor = 4

// phaseRun is one phase under way. Its jobs touch only failures.
type phaseRun struct {
	*Engine
	phase plan.Phase
	until time.Time
	standing

	ended    chan JobResult
	results  []JobResult
	failures atomic.Int32
	// done counts the jobs that have succeeded, and took is their time together.
	done int
	took time.Duration
	// explained holds the jobs whose wait the operator has been told of.
	explained map[*plan.Job]bool
	early     headStarts
}

// runPhase returns the results of the jobs that started.
func (e *Engine) runPhase(phase plan.Phase, until time.Time) []JobResult {
	if phase.Limit == 0 && e.Desk.permit(nil, phase.Jobs[0].Steps[0], false) != nil {
		return nil
	}
	r := &phaseRun{Engine: e, phase: phase, ended: make(chan JobResult, len(phase.Jobs)), explained: map[*plan.Job]bool{}, early: headStarts{}}
	r.pending, r.proven = slices.Clone(phase.Jobs), map[string]bool{}
	if phase.Limit > 0 && !phase.Follows {
		r.until = until
	}
	ahead, cancel := context.WithCancel(e.Desk.Working)
	defer r.early.await()
	defer cancel()
	for {
		began := time.Now()
		changed := r.startNext()
		if len(r.running) == 0 {
			r.explainEnd()
			return r.results
		}
		r.startEarlySteps(ahead)
		r.await(changed, restFactor*time.Since(began))
	}
}

// startNext returns a channel that a change in the cluster closes, if a job waits for one.
func (r *phaseRun) startNext() (changed <-chan struct{}) {
	r.limit, r.closed = r.width(), r.Desk.Working.Err() != nil || r.failing.Load() > 0 || r.late()
	if r.phase.Look != nil {
		var conflict plan.Conflict
		r.conflict = func(job *plan.Job, out []*plan.Job) string {
			if conflict == nil { // most decisions do without a snapshot
				conflict, changed = r.phase.Look()
			}
			return conflict(job, out)
		}
	}
	starting, held := next(r.standing)
	for _, job := range starting {
		r.pending, r.running = without(r.pending, job), append(r.running, job)
		t := turn{Job: job, shared: r.phase.Limit == 0, early: r.early[job]}
		if job.Skippable && !r.canary(job) {
			t.tolerate = r.tolerate
		}
		go func() { r.ended <- r.runJob(t) }()
	}
	if len(held) == 0 {
		return nil
	}
	if first := held[0]; !r.explained[first.job] {
		r.explained[first.job] = true
		r.Log.Emit(event.Event{Type: event.Note, Host: first.job.Host, Message: "waits for its turn: " + first.why})
	}
	return changed
}

func (r *phaseRun) width() int {
	switch {
	case r.phase.Limit == 0:
		return len(r.phase.Jobs)
	case !r.Desk.isApproved(nil):
		return min(r.phase.Limit, 1+len(r.down)) // an operator who approves each step follows one node
	}
	return r.phase.Limit
}

// late reports whether a job that started now would end after the deadline, at the pace of those done.
func (r *phaseRun) late() bool {
	return !r.until.IsZero() && time.Now().Add(r.took/time.Duration(max(1, r.done))).After(r.until)
}

// await returns when there is something new to decide on.
func (r *phaseRun) await(changed <-chan struct{}, rest time.Duration) {
	rested := time.After(rest)
	select {
	case result := <-r.ended:
		r.record(result)
	case <-r.Desk.changed:
	case <-changed:
	}
	for <-rested; len(r.ended) > 0; {
		r.record(<-r.ended)
	}
}

func (r *phaseRun) record(result JobResult) {
	r.results, r.running = append(r.results, result), without(r.running, result.Job)
	switch failure, failed := errors.AsType[*StepError](result.Err); {
	case result.Err == nil:
		r.proven[result.Job.Kind], r.done, r.took = true, r.done+1, r.took+result.Took
	case failed && failure.tolerated && !result.undone:
		r.down = append(r.down, result.Job)
	}
}

// tolerate spends one failure of the phase's budget, if any is left.
func (r *phaseRun) tolerate(job *plan.Job) bool {
	spent := int(r.failures.Add(1))
	if spent <= r.phase.Failures {
		r.Log.Emit(event.Event{Type: event.Note, Host: job.Host, Message: fmt.Sprintf("going on without it: this is failure %d of the %d allowed", spent, r.phase.Failures)})
	}
	return spent <= r.phase.Failures
}

func (r *phaseRun) explainEnd() {
	if len(r.pending) > 0 && !r.closed {
		r.Log.Emit(event.Event{Type: event.Note, Message: "no other node may be out beside those that have failed"})
	}
}

func without(jobs []*plan.Job, job *plan.Job) []*plan.Job {
	i := slices.Index(jobs, job)
	return slices.Delete(jobs, i, i+1)
}
