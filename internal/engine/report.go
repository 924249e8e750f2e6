package engine

import (
	"sync"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// reporter turns one step's progress into events, and repeats the latest while nothing changes.
type reporter struct {
	log   *event.Log
	timer *time.Timer

	mu      sync.Mutex
	latest  event.Event
	stopped bool
}

func (e *Engine) startReporting(host string, step plan.Step) *reporter {
	r := &reporter{log: e.Log, latest: event.Event{Type: event.StepWaiting, Host: host, Step: step.ID, Message: "still at work"}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(wait.Heartbeat, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.emitLatest()
	})
	return r
}

func (r *reporter) Waiting(w event.Wait, missing string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest.Wait, r.latest.Message = &w, missing
	r.emitLatest()
}

func (r *reporter) Note(message string) {
	r.log.Emit(event.Event{Type: event.Note, Host: r.latest.Host, Step: r.latest.Step, Message: message})
}

func (r *reporter) Ran(command event.Command) {
	r.log.Emit(command.Event(r.latest.Host, r.latest.Step))
}

func (r *reporter) emitLatest() {
	if !r.stopped {
		r.log.Emit(r.latest)
		r.timer.Reset(wait.Heartbeat)
	}
}

func (r *reporter) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	r.timer.Stop()
}
