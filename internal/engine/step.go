package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// patience is how long a step keeps trying while a host or the API is away.
const patience = 5 * time.Minute

// runStep probes, acts and probes again. After a lost link it starts over with the probe,
// so that a command whose outcome is unknown is repeated only if it is still needed.
func (e *Engine) runStep(ctx context.Context, host string, step plan.Step) error {
	emit := func(kind event.Type, message string) {
		e.Log.Emit(event.Event{Type: kind, Host: host, Step: step.ID, Message: message})
	}
	report := e.startReporting(host, step)
	start, started := time.Now(), false
	err := persist(ctx, report, func(ctx context.Context) error {
		if left, err := probe(ctx, step); err != nil || left == "" {
			return err
		}
		if !started {
			started = true
			emit(event.StepStarted, step.What)
		}
		if err := e.Checkpoint(ctx); err != nil {
			return err
		}
		if err := step.Do(ctx, report); err != nil || step.Probe == nil {
			return err
		}
		left, err := step.Probe(ctx)
		if err == nil && left != "" {
			return fmt.Errorf("it did not take effect: %s", left)
		}
		return err
	})
	report.stop()
	switch {
	case err != nil && ctx.Err() != nil:
		report.Note("cut short")
		return context.Cause(ctx)
	case err != nil:
		return err
	case started:
		emit(event.StepDone, "done in "+words.Duration(time.Since(start)))
	default:
		emit(event.StepSkipped, "nothing to do")
	}
	return nil
}

func probe(ctx context.Context, step plan.Step) (string, error) {
	if step.Probe == nil {
		return step.What, nil
	}
	return step.Probe(ctx)
}

// persist repeats an attempt for as long as its errors may pass. Only the repeats have
// a deadline: the attempt itself may be a long wait with one of its own.
func persist(ctx context.Context, report wait.Reporter, attempt func(context.Context) error) error {
	err := attempt(ctx)
	if !wait.MayPass(err) {
		return err
	}
	gaveUp := wait.Until(ctx, report, wait.Condition{For: "the host and the API to answer", Timeout: patience, Probe: func(context.Context) (string, error) {
		if err = attempt(ctx); wait.MayPass(err) {
			return err.Error(), nil
		}
		return "", nil
	}})
	return cmp.Or(gaveUp, err)
}
