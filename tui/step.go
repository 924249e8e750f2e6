package tui

import (
	"time"

	"nodelift/internal/event"
)

type stepStatus int

const (
	stepPending stepStatus = iota
	stepRunning
	stepDone
	stepSkipped
	stepFailed
	stepAbandoned // cancelled, or still running when the run ended
)

// step is a planned step and how far it has come.
type step struct {
	event.Step
	phase        int
	status       stepStatus
	began, ended time.Time
	wait         *event.Wait
	missing      string
	failure      string
	notes        []string
	commands     []*event.Command
}

func (s *step) over() bool { return s.status == stepDone || s.status == stepSkipped }

// atWork includes a step that has ended but waits again, to be retried or undone.
func (s *step) atWork() bool { return s.status == stepRunning || s.wait != nil }

func (s *step) apply(e event.Event) {
	switch e.Type {
	case event.StepStarted:
		s.status, s.began, s.wait, s.failure = stepRunning, e.Time, nil, ""
	case event.StepWaiting:
		if s.status == stepPending { // its probe is waiting
			s.status, s.began = stepRunning, e.Time
		}
		s.wait, s.missing = e.Wait, e.Message
	case event.StepDone:
		s.end(stepDone, e.Time, "")
	case event.StepSkipped:
		s.end(stepSkipped, e.Time, "")
	case event.StepFailed:
		s.end(stepFailed, e.Time, e.Message)
	case event.CommandRan:
		s.commands = append(s.commands, e.Command)
	case event.Note:
		s.notes = append(s.notes, e.Message)
		if s.status != stepRunning { // an undo ends with a note
			s.wait = nil
		}
	}
}

func (s *step) end(status stepStatus, at time.Time, failure string) {
	if s.status != stepRunning { // its probe settled it
		s.began = at
	}
	s.status, s.ended, s.wait, s.failure = status, at, nil, failure
}

func (s *step) elapsed(now time.Time) time.Duration {
	if s.status == stepRunning {
		return now.Sub(s.began)
	}
	return s.ended.Sub(s.began)
}
