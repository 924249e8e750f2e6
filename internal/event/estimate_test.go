package event

import (
	"testing"
	"time"
)

func TestTheTimeLeftFollowsTheNodesDoneSoFar(t *testing.T) {
	const unknown = -1
	plan := &Plan{Phases: []Phase{{Jobs: make([]Job, 7)}, {Jobs: make([]Job, 7)}}}
	var estimate Estimate
	for _, step := range []struct {
		minute int
		event  Event
		left   int
	}{
		{0, Event{Type: Planned, Plan: plan}, unknown},
		{0, Event{Type: PhaseStarted}, unknown},
		{0, Event{Type: HostStarted, Host: "a"}, unknown},
		{1, Event{Type: HostDone, Host: "a"}, unknown}, // a download says nothing of an upgrade
		{1, Event{Type: PhaseStarted}, unknown},
		{1, Event{Type: HostStarted, Host: "a"}, unknown},
		{2, Event{Type: Asked}, unknown},
		{62, Event{Type: Answered}, unknown},
		{71, Event{Type: HostDone, Host: "a"}, 60}, // the operator's hour is not the node's
		{71, Event{Type: HostStarted, Host: "b"}, 60},
		{71, Event{Type: HostStarted, Host: "c"}, 30},
		{75, Event{Type: Note}, 26},
		{95, Event{Type: Note}, 20}, // nodes that are overdue take nothing off the others
		{95, Event{Type: StepFailed, Host: "c"}, 40},
		{95, Event{Type: Stopping}, unknown},
		{96, Event{Type: HostDone, Host: "b"}, unknown},
	} {
		step.event.Time = time.Unix(60*int64(step.minute), 0)
		estimate.Add(step.event)
		left, known := estimate.Left(step.event.Time)
		if known != (step.left != unknown) || (known && left != time.Duration(step.left)*time.Minute) {
			t.Errorf("after %s in minute %d: %s, known %t; want %d min", step.event.Type, step.minute, left, known, step.left)
		}
	}
}
