package plain

import (
	"testing"
	"time"

	"nodelift/internal/event"
)

func TestAHostThatALaterPlanLeavesOutIsNotAwaited(t *testing.T) {
	plan := func(jobs ...event.Job) event.Event {
		return event.Event{Type: event.Planned, Plan: &event.Plan{Phases: []event.Phase{{Jobs: jobs}}}}
	}
	status := StatusOf([]event.Event{
		{Type: event.RunStarted, Run: &event.Run{Hosts: []event.Host{{Name: "a"}, {Name: "b"}}}},
		plan(event.Job{Host: "a"}, event.Job{Host: "b"}),
		plan(event.Job{Host: "a"}),
	}, time.Time{})
	if a, b := status.Hosts[0].State, status.Hosts[1].State; a != event.HostNotStarted || b != event.HostUnchanged {
		t.Errorf("a is %s and b is %s", a, b)
	}
}
