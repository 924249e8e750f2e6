package tui

import (
	"strings"
	"testing"

	"nodelift/internal/event"
)

func TestSearchNarrowsTheRowsAsItIsTyped(t *testing.T) {
	s := newSession(t, 80, 24)
	s.blocked()
	s.keys("/", "COMPUTE")
	s.wantShown("node1 ", "node2 ", "東京")
	s.wantHidden("infra1")
	s.keys(" ", "/var")
	s.wantShown("› 東京", lowDisk.Summary)
	s.wantHidden("node2")
	s.keys("x", "enter")
	s.wantShown("search: COMPUTE /varx", "No row matches")
	s.keys("enter", "down", "end", "v", "v")
	s.keys("esc")
	s.wantShown("› node1", "infra1")
}

func TestKeysOfASearchAreNeverCommands(t *testing.T) {
	s := newSession(t, 80, 24)
	s.waiting()
	s.keys("/")
	s.emit(event.Event{Type: event.StepFailed, Host: node1, Step: "config-wait"})
	s.ask(event.AskFailure, node1, "config-wait", "")
	s.keys("q", "r", "enter")
	s.wantSent()
	s.wantShown("search: qr")
}

func TestASecretNeverGoesIntoTheSearch(t *testing.T) {
	s := newSession(t, 80, 24)
	s.starting()
	s.keys("/")
	s.ask(event.AskSecret, "", "", "Passphrase:")
	s.keys("hunter2", "enter")
	s.wantSent("1 yes hunter2")
	s.wantHidden("hunter2")
}

func TestTheFilterOfARunKeepsWhatIsInHandAndGivesWayToAFailure(t *testing.T) {
	s := newSession(t, 80, 24)
	s.waiting()
	s.keys("o")
	s.wantShown("› node1")
	s.wantHidden("infra1")
	s.emit(nodeStatus(infra, "3.10", false, false))
	s.wantShown("infra1")
	s.keys("/", "infra", "enter")
	s.ask(event.AskFailure, node1, "config-wait", "")
	s.wantShown("› node1", "node2")
}

func TestTheListOfChecksIsLive(t *testing.T) {
	s := newSession(t, 80, 24)
	s.checking()
	s.keys("v", "down", "down", "down")
	s.wantShown("On        " + node2)
	second := swapOn
	second.Host = node1
	s.emit(event.Event{Type: event.HostChecked, Host: node1, Findings: findingsOf(node1, second)})
	if row := s.line("› swap"); !strings.Contains(row, "+ 2") || !strings.Contains(row, "✓ 1") {
		t.Errorf("%q", row)
	}
	s.wantShown("On        " + node1 + ", " + node2)
}

func TestALaterPlanKeepsTheTimelineAndTheRunUnderWay(t *testing.T) {
	s := newSession(t, 80, 24)
	s.proposingDrain()
	s.emit(event.Event{Type: event.Answered}, event.Event{Type: event.PreflightStarted})
	s.wantShown("[Preflight]", "Checking", "q stop")
	s.emit(
		event.Event{Type: event.PreflightDone, Run: scriptedRun("3.9")},
		event.Event{Type: event.Planned, Plan: scriptedPlan(workers)},
		event.Event{Type: event.PhaseStarted, Message: "prepare"},
	)
	s.keys("tab")
	if row := s.line("infra1"); !strings.Contains(row, "█") || !strings.Contains(row, "22s") {
		t.Errorf("%q", row)
	}
}
