package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"nodelift/internal/event"
	"nodelift/internal/plan"
)

// ErrStopped is the cause of everything that ends because the operator said so.
var ErrStopped = errors.New("stopped")

var errUnattended = errors.New("nobody is there to answer")

// Desk is where a run asks its questions and front ends leave their commands.
type Desk struct {
	log *event.Log
	// Working ends at the first request to stop, and Alive at the second.
	Working, Alive context.Context
	stop, abandon  context.CancelCauseFunc
	// attended ends when nobody is left to answer.
	attended context.Context
	leave    context.CancelFunc
	// turn is held by whoever has a question open.
	turn chan struct{}
	// changed wakes the scheduler.
	changed chan struct{}

	mu          sync.Mutex
	question    int
	reply       chan event.Answer
	allApproved bool
	approved    map[*plan.Job]bool
}

// NewDesk returns a desk at which nothing is approved yet.
func NewDesk(ctx context.Context, log *event.Log) *Desk {
	d := &Desk{log: log, turn: make(chan struct{}, 1), changed: make(chan struct{}, 1), approved: map[*plan.Job]bool{}}
	d.Alive, d.abandon = context.WithCancelCause(ctx)
	d.Working, d.stop = context.WithCancelCause(d.Alive)
	d.attended, d.leave = context.WithCancel(ctx)
	return d
}

// Answer implements event.Commands.
func (d *Desk) Answer(question int, answer event.Answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if question == d.question && d.reply != nil {
		d.reply <- answer
		d.reply = nil
	}
}

// Pause implements event.Commands.
func (d *Desk) Pause() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.allApproved = false
	clear(d.approved)
}

// Stop implements event.Commands.
func (d *Desk) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Working.Err() != nil {
		d.abandon(ErrStopped)
		return
	}
	d.log.Emit(event.Event{Type: event.Stopping, Message: "starting nothing new, and bringing the nodes in hand to a safe point; stop again to leave them as they are"})
	d.stop(ErrStopped)
}

// Unattended says that the operator's terminal has gone. A run that needs no more answers carries on,
// and any other finishes the nodes in hand and stops.
func (d *Desk) Unattended() { d.leave() }

// Abandon ends the run at once, for the given reason.
func (d *Desk) Abandon(cause error) { d.abandon(cause) }

// ApproveAll lets every step run without asking.
func (d *Desk) ApproveAll() {
	d.mu.Lock()
	d.allApproved = true
	d.mu.Unlock()
	d.wake()
}

func (d *Desk) wake() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

func (d *Desk) isApproved(job *plan.Job) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.allApproved || d.approved[job]
}

// Ask emits the question and waits for its answer. It returns ErrStopped after a request to stop.
func (d *Desk) Ask(question event.Event) (event.Answer, error) {
	answer, err := d.askUnless(func() bool { return false }, question)
	if errors.Is(err, errUnattended) {
		d.stop(ErrStopped)
		err = ErrStopped
	}
	return answer, err
}

// askUnless skips a question that was settled while it waited for its turn.
func (d *Desk) askUnless(settled func() bool, question event.Event) (event.Answer, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-d.Working.Done():
	}
	if d.Working.Err() != nil || settled() {
		return event.Answer{}, context.Cause(d.Working)
	}

	reply := make(chan event.Answer, 1)
	d.mu.Lock()
	d.question++
	d.reply, question.Question.ID, question.Type = reply, d.question, event.Asked
	d.mu.Unlock()
	d.log.Emit(question)

	var answer event.Answer
	var err error
	select {
	case answer = <-reply:
	case <-d.attended.Done():
		err = errUnattended
	case <-d.Working.Done():
	}
	if answer.Choice == event.ChooseAll {
		d.ApproveAll()
	}
	d.log.Emit(event.Event{Type: event.Answered, Host: question.Host, Step: question.Step, Message: string(answer.Choice)})
	return answer, cmp.Or(context.Cause(d.Working), err)
}

// permit returns once the operator has allowed the step. A nil job stands for all hosts together.
func (d *Desk) permit(job *plan.Job, step plan.Step, inHand bool) error {
	question := event.Event{Step: step.ID, Message: step.What, Question: &event.Question{Kind: event.AskStep, Step: &step.Step}}
	if job != nil {
		question.Host = job.Host
	}
	for !d.isApproved(job) {
		answer, err := d.askUnless(func() bool { return d.isApproved(job) }, question)
		switch {
		case errors.Is(err, errUnattended) && inHand:
			answer.Choice = event.ChooseNode
		case err != nil:
			d.stop(ErrStopped)
			return context.Cause(d.Working)
		}
		if answer.Choice == event.ChooseNode && job != nil {
			d.mu.Lock()
			d.approved[job] = true
			d.mu.Unlock()
		}
		if answer.Choice == event.ChooseNode || answer.Choice == event.ChooseStep {
			break
		}
	}
	return context.Cause(d.Working)
}
