package session

import (
	"slices"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/preflight"
	"nodelift/inventory"
)

// The hop after a finished one starts with no further question, so no answer may add to it.
func TestBetweenHopsTheRunOnlyShrinks(t *testing.T) {
	s := &Session{finishedHop: &review{}}
	s.config.Operation, s.offersTargets = preflight.Upgrade, true
	inv, err := inventory.Load(t.Context(), inventory.Options{Sources: []string{"a,b,c"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range inv.Hosts() {
		s.everyone = append(s.everyone, &member{Host: h, selected: true})
	}
	s.leaveOut([]string{"a"})

	r := &review{in: &preflight.Input{Cluster: &facts.Cluster{}}}
	answer := event.Answer{Choice: event.ChooseFix, Check: preflight.SwapCheck, Target: "1.40", LeftOut: []string{"b"}}
	if err := s.reconsider(r, s.options(r), answer); err != nil {
		t.Fatal(err)
	}
	if s.config.Operation != preflight.Upgrade || !s.config.Requested.IsZero() || !slices.Equal(s.leftOut, []string{"a", "b"}) {
		t.Errorf("now %s to %s without %v", s.config.Operation, s.config.Requested, s.leftOut)
	}
}
