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
	// overslept is how far past its deadline a wait can be only if the process was stopped meanwhile.
	overslept = 5 * time.Second
	// Heartbeat is the longest that a run stays silent while it waits.
	Heartbeat = 20 * time.Second

	noAnswer = "no answer yet"
)

// Reporter hears how a step is getting on.
type Reporter interface {
	Waiting(wait event.Wait, missing string)
	Note(message string)
	// Ran records a command that changed the host, or news of one that is still running.
	Ran(command event.Command)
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

	resumed bool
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

type stretchKey struct{}

// Stretch multiplies the deadline of every wait under the context.
func Stretch(ctx context.Context, factor int) context.Context {
	return context.WithValue(ctx, stretchKey{}, factor)
}

// Until probes at once, then whenever it is woken or a growing pause ends.
func Until(ctx context.Context, report Reporter, c Condition) error {
	if stretch, ok := ctx.Value(stretchKey{}).(int); ok {
		c.Timeout *= time.Duration(stretch)
	}
	start := time.Now()
	wait := event.Wait{For: c.For, Since: start, Deadline: start.Add(c.Timeout)}
	limited, cancel := context.WithDeadline(ctx, wait.Deadline)
	defer cancel()

	reported, spoke := noAnswer, start
	for pause := firstPause; limited.Err() == nil; pause = min(pause*3/2, longestPause) {
		missing, err := c.Probe(limited)
		switch {
		case err == nil && missing == "":
			return nil
		case limited.Err() != nil && (err != nil || reported != noAnswer):
			continue // a probe that the deadline cut short would blame its own requests
		case MayPass(err):
			missing = err.Error()
		case err != nil:
			return err
		}
		if missing != reported || time.Since(spoke) >= Heartbeat {
			reported, spoke = missing, time.Now()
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
	if time.Since(wait.Deadline) > overslept && !c.resumed { // time spent under Ctrl-Z is not the condition's fault
		c.resumed = true
		return Until(Stretch(ctx, 1), report, c)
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
