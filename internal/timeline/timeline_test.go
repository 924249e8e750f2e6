package timeline

import (
	"testing"
	"time"

	"nodelift/internal/event"
)

func TestLanes(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1000+second), 0) }
	node := func(second int, host string, ready, cordoned bool) event.Event {
		return event.Event{Time: at(second), Type: event.NodeStatus, Host: host, Node: &event.Node{Ready: ready, Cordoned: cordoned}}
	}
	var line Timeline
	for _, e := range []event.Event{
		node(-60, "down before", false, false),
		node(-60, "upgraded", true, false),
		{Time: at(0), Type: event.PhaseStarted},
		{Time: at(0), Type: event.StepStarted, Host: "upgraded", Step: "download"},
		{Time: at(1), Type: event.StepDone, Host: "upgraded", Step: "download"},
		node(3, "upgraded", true, true),
		node(4, "upgraded", false, true),
		node(5, "upgraded", true, false),
		{Time: at(6), Type: event.PhaseStarted},
		node(7, "failed", true, true),
		{Time: at(8), Type: event.StepFailed, Host: "failed", Step: "drain"},
	} {
		line.Apply(e)
	}
	for _, want := range []struct {
		host, bar string
		out       time.Duration
		stillOut  bool
	}{
		{"upgraded", "░░·███····", 2 * time.Second, false},
		{"failed", "·······█✗█", 3 * time.Second, true},
		{"down before", "██████████", 10 * time.Second, true},
		{"untouched", "··········", 0, false},
	} {
		lane, bar := line.Lane(want.host), line.Bar(want.host, at(10), 10)
		if bar != want.bar || lane.OutOfService(at(10)) != want.out || lane.StillOut() != want.stillOut {
			t.Errorf("got %s, out for %s, still %t; want %+v", bar, lane.OutOfService(at(10)), lane.StillOut(), want)
		}
	}
}
