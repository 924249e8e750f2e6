package tui

import (
	"strings"
	"testing"

	"nodelift/internal/event"
)

func TestTheDetailsKeepUpWithADrainsPodsAndKeepThemAfterItFails(t *testing.T) {
	s := newSession(t, 80, 40)
	s.draining()
	s.keys("enter")
	s.wantShown("5 pods", "! shop/web-2 stays", "! shop/web-3 stays", "▸ batch/job-1 is stopping")
	s.emit(
		event.Event{Type: event.PodsChanged, Host: node1, Step: "drain", Pods: []event.Pod{{Ref: "batch/job-1"}, {Ref: "shop/web-2", State: "shop/web-2 is stopping", Stopping: true}}},
		event.Event{Type: event.StepFailed, Host: node1, Step: "drain", Message: "gave up"},
	)
	s.wantShown("4 pods", "▸ shop/web-2 is stopping", "! shop/web-3 stays")
	s.wantHidden("job-1")
}

func TestTheDetailsFollowARunningCommandUntilTheyAreScrolled(t *testing.T) {
	s := newSession(t, 80, 24)
	s.installing()
	s.keys("enter")
	s.prints(41, 90)
	s.wantShown("package 80.", "package 90.")
	s.keys("up")
	s.prints(91, 120)
	s.wantShown("package 89.")
	s.wantHidden("package 90.")
	s.keys("esc")
	s.wantShown("package 120.")
}

func TestACommandThatEndsIsShownOnce(t *testing.T) {
	s := newSession(t, 80, 100)
	s.installing()
	s.emit(event.Command{Script: "yum install -y origin-node", Output: "Updating: package 1.\nNo space left\n", ExitCode: 1}.Event(node1, "packages"))
	s.keys("enter")
	s.wantShown("No space left", "exit status 1")
	if text := s.text(); strings.Count(text, "$ yum") != 1 || strings.Count(text, "package 1.") != 1 {
		t.Error(text)
	}
}
