package tui

import (
	"cmp"
	"slices"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// host is one row of the tables.
type host struct {
	event.Host
	number   int // its place in the inventory, from 1
	node     *event.Node
	findings []finding.Finding // worst first
	steps    []*step           // of all its jobs, in order
	notes    []string
	inHand   bool // its job has started and is not done
}

func (h *host) label() string { return cmp.Or(h.Name, "(cluster)") }

// setFindings puts a cause before the checks that it kept from looking.
func (h *host) setFindings(findings []finding.Finding) {
	h.findings = slices.SortedStableFunc(slices.Values(findings), func(a, b finding.Finding) int {
		return urgency(b) - urgency(a)
	})
}

func urgency(f finding.Finding) int {
	if f.Unchecked {
		return 1
	}
	return 2 * f.Severity.Rank()
}

func worseFirst(a, b *host) int {
	worst := func(h *host) int {
		if len(h.findings) == 0 {
			return -1
		}
		return urgency(h.findings[0])
	}
	return cmp.Or(worst(b)-worst(a), a.number-b.number)
}

func (h *host) addJob(phase int, job event.Job) {
	for _, planned := range job.Steps {
		h.steps = append(h.steps, &step{Step: planned, phase: phase})
	}
}

func (h *host) step(phase int, id string) *step {
	return h.find(func(s *step) bool { return s.phase == phase && s.ID == id })
}

// current is the step that runs or has failed, else the next one, and nil when all are over.
func (h *host) current() *step {
	return cmp.Or(
		h.find((*step).atWork),
		h.find(func(s *step) bool { return s.status == stepFailed }),
		h.find(func(s *step) bool { return !s.over() }),
	)
}

// busy includes the moments between steps, in which the run looks at what is left to do.
func (h *host) busy() bool {
	s := h.current()
	return s != nil && (s.atWork() || h.inHand && s.status == stepPending)
}

func (h *host) abandon(at time.Time) {
	h.inHand = false
	if s := h.current(); s != nil && s.status == stepRunning {
		s.end(stepAbandoned, at, "")
	}
}

func (h *host) find(match func(*step) bool) *step {
	if i := slices.IndexFunc(h.steps, match); i >= 0 {
		return h.steps[i]
	}
	return nil
}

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
