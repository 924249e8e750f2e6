package tui

import (
	"fmt"
	"strings"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// troubled gives a host two findings beside its passes, one with evidence of its own.
func troubled(name string) []finding.Finding {
	swap, disk := swapOn, lowDisk
	swap.Host, disk.Host, disk.Evidence = name, name, "as on "+name
	return findingsOf(name, swap, disk)
}

// downloading brings a session to where every one of many hosts runs its first step.
func (s *session) downloading(hosts int) (names []string) {
	run := scriptedRun("3.9")
	run.Hosts = nil
	var findings []finding.Finding
	var started []event.Event
	for i := range hosts {
		name := fmt.Sprintf("node%04d.example.com", i)
		names = append(names, name)
		run.Hosts = append(run.Hosts, event.Host{Name: name, Role: "compute", IsNode: true})
		findings = append(findings, troubled(name)...)
		started = append(started, nodeStatus(name, "3.9", true, false), event.Event{Type: event.StepStarted, Host: name, Step: "download"})
	}
	s.emit(
		event.Event{Type: event.RunStarted, Run: run},
		event.Event{Type: event.PreflightDone, Run: run, Findings: findings},
		event.Event{Type: event.Planned, Plan: scriptedPlan(names)},
		event.Event{Type: event.PhaseStarted, Message: "prepare"},
	)
	s.emit(started...)
	return names
}

func TestAFrameRendersOnlyVisibleRows(t *testing.T) {
	allocations := func(hosts int, on screen) float64 {
		s := newSession(t, 80, 24)
		s.downloading(hosts)
		s.show(on)
		return testing.AllocsPerRun(3, func() { s.View() })
	}
	for _, on := range []screen{preflightScreen, planScreen, walkScreen, timelineScreen} {
		if few, many := allocations(50, on), allocations(2000, on); many > few*1.2 {
			t.Errorf("%s: %.0f allocations with 50 hosts, %.0f with 2000", on, few, many)
		}
	}
}

func TestTheLastOfManyHostsCanBeReached(t *testing.T) {
	s := newSession(t, 80, 24)
	s.downloading(2000)
	s.keys("end")
	s.wantShown("› node1999", "-2000 of 2000", "download on node1999.example.com (+1999 more)")
}

// BenchmarkFrame takes in the events of one read at 1,000 a second and draws, at 250x70 with 5,000 hosts.
func BenchmarkFrame(b *testing.B) {
	useColour(b)
	waits := func(name string) event.Event {
		return event.Event{Type: event.StepWaiting, Host: name, Step: "download", Wait: &event.Wait{For: "yum"}}
	}
	answers := func(name string) event.Event {
		return event.Event{Type: event.HostChecked, Host: name, Findings: troubled(name)}
	}
	for _, view := range []struct {
		name  string
		on    screen
		keys  string
		event func(string) event.Event
	}{
		{"Preflight", preflightScreen, "", answers},
		{"Search", preflightScreen, "/ refuses", answers},
		{"ByCheck", preflightScreen, "v", answers},
		{"Plan", planScreen, "", waits},
		{"Run", walkScreen, "", waits},
		{"Timeline", timelineScreen, "", waits},
	} {
		b.Run(view.name, func(b *testing.B) {
			s := newSession(b, 250, 70)
			var burst []event.Event
			for _, name := range s.downloading(5000)[:readInterval.Milliseconds()] {
				burst = append(burst, view.event(name))
			}
			s.show(view.on)
			s.keys(strings.Fields(view.keys)...)
			s.View()
			for b.Loop() {
				s.emit(burst...)
				s.View()
			}
		})
	}
}
