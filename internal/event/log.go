package event

import (
	"context"
	"iter"
	"sync"
	"time"
)

// Log keeps a run's events in order. Each reader has its own position,
// so a slow or vanished front end never holds the run and never misses an event.
type Log struct {
	scrubber *Scrubber

	mu     sync.Mutex
	events []Event
	grown  chan struct{}
}

// NewLog returns a log that passes all text through the scrubber.
func NewLog(scrubber *Scrubber) *Log {
	return &Log{scrubber: scrubber, grown: make(chan struct{})}
}

// Emit stamps the event with the time and appends it.
func (l *Log) Emit(e Event) { l.append(e, time.Now) }

// Scrub makes text that leaves by another way as safe as an event's.
func (l *Log) Scrub(text string) string { return l.scrubber.Text(text) }

// Replay appends an event from a journal, with its own time.
func (l *Log) Replay(e Event) { l.append(e, e.Time.Local) }

func (l *Log) append(e Event, stamp func() time.Time) {
	e = l.scrubber.event(e)
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Time = stamp()
	l.events = append(l.events, e)
	close(l.grown)
	l.grown = make(chan struct{})
}

// Since returns the events from position from on, which may be none. Callers must not modify them.
func (l *Log) Since(from int) []Event {
	events, _ := l.since(from)
	return events
}

// Next is Since, but waits until there is an event. It returns nil once ctx ends.
func (l *Log) Next(ctx context.Context, from int) []Event {
	for {
		events, grown := l.since(from)
		if len(events) > 0 {
			return events
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil
		}
	}
}

func (l *Log) since(from int) ([]Event, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events[from:len(l.events):len(l.events)], l.grown
}

// All yields every event up to the run's last, and whether the reader has caught up with that one.
func (l *Log) All(ctx context.Context) iter.Seq2[Event, bool] {
	return func(yield func(Event, bool) bool) {
		for position := 0; ctx.Err() == nil; {
			events := l.Next(ctx, position)
			position += len(events)
			for i, e := range events {
				if !yield(e, i == len(events)-1) || e.Type == RunFinished {
					return
				}
			}
		}
	}
}
