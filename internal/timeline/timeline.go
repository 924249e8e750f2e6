// Package timeline works out from a run's events when each host was worked on, and when it was out of service.
package timeline

import (
	"time"

	"nodelift/internal/event"
)

// Span is a stretch of time. To is zero while it lasts.
type Span struct {
	From, To time.Time
	// Step and Failed are set on work.
	Step   string
	Failed bool
}

// Until returns the span's end, which is now while it lasts.
func (s Span) Until(now time.Time) time.Time {
	if s.To.IsZero() {
		return now
	}
	return s.To
}

// Lane is one host's history.
type Lane struct {
	Work []Span
	// Outages are the times in which the API showed its Node as cordoned or not Ready.
	Outages []Span

	out bool
}

// OutOfService adds up the outages.
func (l Lane) OutOfService(now time.Time) (total time.Duration) {
	for _, outage := range l.Outages {
		total += outage.Until(now).Sub(outage.From)
	}
	return total
}

// StillOut reports whether the last outage lasts.
func (l Lane) StillOut() bool { return lasts(l.Outages) }

// Timeline begins with a run's first phase, and goes on through all its plans. The zero value is empty.
type Timeline struct {
	Start time.Time
	lanes map[string]Lane
}

// Lane returns the host's history so far.
func (t *Timeline) Lane(host string) Lane { return t.lanes[host] }

// Apply takes in the run's next event.
func (t *Timeline) Apply(e event.Event) {
	if t.lanes == nil {
		t.lanes = map[string]Lane{}
	}
	if e.Type == event.PhaseStarted && t.Start.IsZero() {
		t.Start = e.Time
		for host, lane := range t.lanes {
			lane.recordOutage(e.Time)
			t.lanes[host] = lane
		}
	}
	lane := t.lanes[e.Host]
	switch e.Type {
	case event.NodeStatus:
		if lane.out = e.Node.Cordoned || !e.Node.Ready; !t.Start.IsZero() {
			lane.recordOutage(e.Time)
		}
	case event.StepStarted:
		end(lane.Work, e.Time)
		lane.Work = append(lane.Work, Span{From: e.Time, Step: e.Step})
	case event.StepFailed:
		if !lasts(lane.Work) { // its probe failed
			lane.Work = append(lane.Work, Span{From: e.Time, Step: e.Step})
		}
		lane.Work[len(lane.Work)-1].Failed = true
		end(lane.Work, e.Time)
	case event.StepDone:
		end(lane.Work, e.Time)
	default:
		return
	}
	t.lanes[e.Host] = lane
}

func (l *Lane) recordOutage(at time.Time) {
	if !l.out {
		end(l.Outages, at)
	} else if !lasts(l.Outages) {
		l.Outages = append(l.Outages, Span{From: at})
	}
}

func lasts(spans []Span) bool { return len(spans) > 0 && spans[len(spans)-1].To.IsZero() }

func end(spans []Span, at time.Time) {
	if lasts(spans) {
		spans[len(spans)-1].To = at
	}
}
