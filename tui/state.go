package tui

import (
	"cmp"
	"slices"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// state is what the events have said so far.
type state struct {
	run          event.Run
	started, now time.Time
	// hosts is by inventory name. The empty name stands for the cluster as a whole.
	hosts  map[string]*host
	widths columnWidths

	preflightRows []*host // the cluster, then every host
	preflightDone bool
	findings      []finding.Finding
	notable       map[string]bool // checks that have found something on a host

	plan      *event.Plan
	walkRows  []*host // in the order of their turns
	consented bool
	phase     int // index into the plan's phases; -1 before the first
	steps     int
	stepsOver int

	question *event.Event
	stopping bool
	outcome  *event.Outcome
	verdict  string
}

func newState() state {
	cluster := &host{}
	return state{hosts: map[string]*host{"": cluster}, preflightRows: []*host{cluster}, notable: map[string]bool{}, phase: -1}
}

func (s *state) cluster() *host { return s.hosts[""] }

func (s *state) asks(kinds ...event.QuestionKind) bool {
	return s.question != nil && slices.Contains(kinds, s.question.Question.Kind)
}

// hostInQuestion is the host that the open question names. A step that ran on several hosts at once
// names none, and then the first on which it failed stands for them.
func (s *state) hostInQuestion() *host {
	if s.question.Host != "" {
		return s.hosts[s.question.Host]
	}
	for _, h := range s.walkRows {
		if step := h.step(s.phase, s.question.Step); step != nil && step.status == stepFailed {
			return h
		}
	}
	return nil
}

// advance moves the clock, which stops with the run.
func (s *state) advance(now time.Time) {
	if s.outcome == nil && now.After(s.now) {
		s.now = now
	}
}

func (s *state) apply(e event.Event) {
	s.advance(e.Time)
	switch e.Type {
	case event.RunStarted:
		s.start(e)
	case event.PreflightStarted:
		s.setFindings(nil)
		s.setPlan(nil)
		s.preflightDone = false
	case event.PreflightDone:
		s.run = *e.Run
		s.setFindings(e.Findings)
		s.preflightDone = true
	case event.Planned:
		s.setPlan(e.Plan)
	case event.Asked:
		s.question = &e
	case event.Answered:
		s.question = nil
	case event.PhaseStarted:
		s.consented, s.phase = true, s.plan.PhaseAfter(s.phase, e.Message)
	case event.Stopping:
		s.stopping, s.question = true, nil
	case event.RunFinished:
		s.finish(e)
	default:
		if h := s.hosts[e.Host]; h != nil {
			s.applyToHost(h, e)
		}
	}
}

func (s *state) applyToHost(h *host, e event.Event) {
	step := h.step(s.phase, e.Step)
	switch {
	case e.Type == event.HostChecked:
		s.setHostFindings(h, e.Findings)
	case e.Type == event.NodeStatus:
		h.node = e.Node
		s.widths.fitNode(e.Node)
	case e.Type == event.HostStarted, e.Type == event.HostDone:
		h.inHand = e.Type == event.HostStarted
	case step != nil:
		wasOver := step.over()
		if s.stopping && wasOver { // it is being undone, so the step after it was cancelled
			h.abandon(e.Time)
		}
		step.apply(e)
		if step.over() && !wasOver {
			s.stepsOver++
		} else if wasOver && !step.over() {
			s.stepsOver--
		}
	case e.Type == event.Note:
		h.notes = append(h.notes, e.Message)
	}
}

func (s *state) start(e event.Event) {
	s.run, s.started = *e.Run, e.Time
	s.widths = measureHosts(s.run.Hosts)
	for i, described := range s.run.Hosts {
		h := &host{Host: described, number: i + 1}
		s.hosts[h.Name] = h
		s.preflightRows = append(s.preflightRows, h)
	}
}

func (s *state) setFindings(findings []finding.Finding) {
	s.findings = findings
	clear(s.notable)
	byHost := map[string][]finding.Finding{}
	for _, f := range findings {
		if s.hosts[f.Host] == nil { // a host outside the run has no row, yet its finding counts
			f.Host, f.Summary = "", f.Host+": "+f.Summary
		}
		byHost[f.Host] = append(byHost[f.Host], f)
	}
	for name, h := range s.hosts {
		s.setHostFindings(h, byHost[name])
	}
}

func (s *state) setHostFindings(h *host, findings []finding.Finding) {
	h.setFindings(findings)
	for _, f := range findings {
		if f.Notable() && h != s.cluster() {
			s.notable[f.Check] = true
		}
	}
}

func (s *state) setPlan(plan *event.Plan) {
	s.plan, s.walkRows, s.phase, s.steps, s.stepsOver = plan, nil, -1, 0, 0
	for _, h := range s.hosts {
		h.steps = nil
	}
	if plan == nil {
		return
	}
	// A host's turn is its last job: the earlier ones are preparation that all hosts share.
	jobs, turn := 0, map[*host]int{}
	for i, phase := range plan.Phases {
		for _, job := range phase.Jobs {
			if h := s.hosts[job.Host]; h != nil {
				h.addJob(i, job)
				s.steps += len(job.Steps)
				jobs++
				turn[h] = jobs
			}
		}
	}
	s.walkRows = slices.DeleteFunc(slices.Clone(s.preflightRows), func(h *host) bool { return h == s.cluster() && turn[h] == 0 })
	place := func(h *host) int { return cmp.Or(turn[h], jobs+h.number) } // hosts without a job go last
	slices.SortFunc(s.walkRows, func(a, b *host) int { return place(a) - place(b) })
	s.widths.fitSteps(s.walkRows)
}

func (s *state) finish(e event.Event) {
	s.outcome, s.verdict, s.question = e.Outcome, e.Message, nil
	for _, h := range s.walkRows {
		h.abandon(e.Time)
	}
}
