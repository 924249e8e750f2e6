// Package sim holds what every part of the practice cluster shares: its
// lifetime, its pace, and its record of changes and harm.
package sim

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// World is one running practice cluster.
type World struct {
	Record
	Interceptor

	ctx     context.Context
	cancel  context.CancelFunc
	speed   time.Duration
	hosts   time.Duration
	mu      sync.Mutex
	running sync.WaitGroup
}

// New returns a world of so many hosts, whose delays are divided by speed.
func New(hosts, speed int) *World {
	ctx, cancel := context.WithCancel(context.Background())
	return &World{ctx: ctx, cancel: cancel, speed: time.Duration(max(speed, 1)), hosts: time.Duration(hosts)}
}

// Context ends when the world does.
func (w *World) Context() context.Context { return w.ctx }

// Ended reports whether End has been called.
func (w *World) Ended() bool { return w.ctx.Err() != nil }

// Go runs f in a goroutine that End waits for.
func (w *World) Go(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Ended() {
		// The caller may rely on f to clean up, but nothing waits any more.
		go f()
		return
	}
	w.running.Go(f)
}

// End stops everything and waits for it.
func (w *World) End() {
	w.mu.Lock()
	w.cancel()
	w.mu.Unlock()
	w.running.Wait()
}

// Delay is how long something takes that takes d at the normal pace.
func (w *World) Delay(d time.Duration) time.Duration { return d / w.speed }

// Period is the interval of a loop whose cost grows with the cluster: d at the
// normal pace, but no less than perHost for each host.
func (w *World) Period(d, perHost time.Duration) time.Duration {
	return max(w.Delay(d), perHost*w.hosts)
}

// Pause waits for Delay(d), or returns the context's error.
func (w *World) Pause(ctx context.Context, d time.Duration) error {
	return Sleep(ctx, w.Delay(d))
}

// Sleep waits for exactly d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// UUID returns a random identifier in the usual five groups.
func UUID() string {
	b := make([]byte, 16)
	rand.Read(b)
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Signal wakes all who wait for the next change of some state. Its owner's
// lock guards it, and the zero value is ready.
type Signal struct{ next chan struct{} }

// Next returns a channel that the next Raise closes.
func (s *Signal) Next() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Raise wakes the waiters.
func (s *Signal) Raise() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Await polls until reached, or returns the error of a context that the limit also ends. The speed divides neither time.
func Await(ctx context.Context, every, limit time.Duration, reached func() bool) error {
	return wait.PollUntilContextTimeout(ctx, every, limit, true, func(context.Context) (bool, error) { return reached(), nil })
}
