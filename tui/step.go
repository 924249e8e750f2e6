package tui

import (
	"time"

	"nodelift/internal/event"
)

// keptLines is how much of a running command's output can be scrolled back to.
const keptLines = 2000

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
	// commands ends with the one that is running, if one is.
	commands []event.Command
	// pods are those that a drain waits for, by Ref.
	pods map[string]event.Pod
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
	case event.CommandPrinted, event.CommandRan:
		s.record(*e.Command)
	case event.PodsChanged:
		s.updatePods(e.Pods)
	case event.Note:
		s.notes = append(s.notes, e.Message)
		if s.status != stepRunning { // an undo ends with a note
			s.wait = nil
		}
	}
}

// record adds to the running command's output, or puts its whole record or a new attempt in its place.
func (s *step) record(command event.Command) {
	if n := len(s.commands) - 1; n >= 0 && s.commands[n].Running {
		if running := s.commands[n]; command.Running && command.Script == "" {
			command.Script, command.Output = running.Script, lastLines(running.Output+command.Output, keptLines)
		}
		s.commands = s.commands[:n]
	}
	s.commands = append(s.commands, command)
}

// printing reports whether a command's output is still coming in.
func (s *step) printing() bool {
	return s != nil && s.status == stepRunning && len(s.commands) > 0 && s.commands[len(s.commands)-1].Running
}

func (s *step) updatePods(changed []event.Pod) {
	if s.pods == nil {
		s.pods = map[string]event.Pod{}
	}
	for _, pod := range changed {
		if s.pods[pod.Ref] = pod; pod.State == "" {
			delete(s.pods, pod.Ref)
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
