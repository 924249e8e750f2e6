// Package wait is the one loop behind every wait: a named condition, a deadline, and no fixed sleeps.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/remote"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = time.Second
)

// Reporter hears how a step is getting on.
type Reporter interface {
	Waiting(wait event.Wait, missing string)
	Note(message string)
}

// Condition is something to wait for.
type Condition struct {
	// For completes the sentence "waiting for …".
	For     string
	Timeout time.Duration
	// Wake, if set, cuts the pause between probes short.
	Wake <-chan struct{}
	// Probe returns what is still missing, or "" once the condition holds.
	// An error ends the wait, unless it is one that may pass.
	Probe func(ctx context.Context) (missing string, err error)
}

// TimeoutError is a condition that did not come true in time.
type TimeoutError struct {
	For     string
	Timeout time.Duration
	Missing string
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("gave up after %s waiting for %s: %s", e.Timeout, e.For, e.Missing)
}

// Until probes at once, then whenever it is woken or a growing pause ends.
func Until(ctx context.Context, report Reporter, c Condition) error {
	start := time.Now()
	wait := event.Wait{For: c.For, Since: start, Deadline: start.Add(c.Timeout)}
	limited, cancel := context.WithDeadline(ctx, wait.Deadline)
	defer cancel()

	reported := "no answer yet"
	for pause := firstPause; limited.Err() == nil; pause = min(pause*3/2, longestPause) {
		missing, err := c.Probe(limited)
		switch {
		case err == nil && missing == "":
			return nil
		case err != nil && limited.Err() != nil:
			continue
		case MayPass(err):
			missing = err.Error()
		case err != nil:
			return err
		}
		if missing != reported {
			reported = missing
			report.Waiting(wait, missing)
		}
		select {
		case <-limited.Done():
		case <-c.Wake:
		case <-time.After(pause):
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &TimeoutError{For: c.For, Timeout: c.Timeout, Missing: reported}
}

// MayPass reports whether trying again can cure err, as with a lost link or a restarting API server.
func MayPass(err error) bool {
	var passing interface{ MayPass() bool }
	if errors.As(err, &passing) {
		return passing.MayPass()
	}
	return err != nil && remote.Retryable(err)
}
