package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/timeline"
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
	checks        checkIndex

	plan      *event.Plan
	walkRows  []*host // in the order of their turns
	consented bool
	phase     int // index into the plan's phases; -1 before the first
	steps     int
	stepsOver int
	// later is the versions after this plan's. It outlasts the plan, until the next preflight is done.
	later []string
	// latestNote is about the cluster, or about a host that waits for its turn.
	latestNote string

	// These go on through all the plans of a run.
	estimate event.Estimate
	timeline timeline.Timeline
	// changedFiles holds the hosts on which each file was changed.
	changedFiles map[string]map[*host]bool

	question *event.Event
	stopping bool
	outcome  *event.Outcome
	verdict  string
}

func newState() state {
	cluster := &host{}
	return state{hosts: map[string]*host{"": cluster}, preflightRows: []*host{cluster}, notable: map[string]bool{}, changedFiles: map[string]map[*host]bool{}, phase: -1}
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
	s.estimate.Add(e)
	s.timeline.Apply(e)
	switch e.Type {
	case event.RunStarted:
		s.start(e)
	case event.PreflightStarted:
		s.setFindings(nil)
		s.setPlan(nil)
		s.preflightDone, s.latestNote = false, ""
	case event.PreflightDone:
		s.run, s.later = *e.Run, nil
		for _, described := range s.run.Hosts {
			if h := s.hosts[described.Name]; h != nil {
				h.LeftOut = described.LeftOut
			}
		}
		s.setFindings(e.Findings)
		s.preflightDone = true
	case event.Planned:
		s.setPlan(e.Plan)
		s.later = e.Plan.Later
	case event.Asked:
		s.question = &e
	case event.Answered:
		s.question = nil
	case event.PhaseStarted:
		s.consented, s.phase, s.latestNote = true, s.plan.PhaseAfter(s.phase, e.Message), ""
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
		if h.node = e.Node; h.before == "" || s.timeline.Start.IsZero() {
			h.before = e.Node.Version
		}
		s.widths.fitNode(e.Node)
	case e.Type == event.HostStarted, e.Type == event.HostDone:
		h.inHand, h.heldBack = e.Type == event.HostStarted, ""
	case step != nil:
		wasOver := step.over()
		if s.stopping && wasOver { // it is being undone, so the step after it was cancelled
			h.abandon(e.Time)
		}
		if step.apply(e); e.Type == event.StepDone {
			s.recordFiles(h, step.Diff)
		}
		if step.over() && !wasOver {
			s.stepsOver++
		} else if wasOver && !step.over() {
			s.stepsOver--
		}
	case e.Type == event.Note:
		h.notes, s.latestNote = append(h.notes, e.Message), strings.TrimPrefix(h.Name+": "+e.Message, ": ")
		if s.phase >= 0 && !h.inHand {
			h.heldBack = e.Message
		}
	}
}

func (s *state) recordFiles(h *host, diff string) {
	for line := range strings.Lines(diff) {
		if file, isHeading := strings.CutPrefix(strings.TrimSpace(line), "+++ "); isHeading {
			if s.changedFiles[file] == nil {
				s.changedFiles[file] = map[*host]bool{}
			}
			s.changedFiles[file][h] = true
		}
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
	s.checks.fresh = false
	for _, f := range findings {
		if f.Notable() && h != s.cluster() {
			s.notable[f.Check] = true
		}
	}
}

func (s *state) setPlan(plan *event.Plan) {
	s.plan, s.walkRows, s.phase, s.steps, s.stepsOver = plan, nil, -1, 0, 0
	for _, h := range s.hosts {
		h.steps, h.heldBack = nil, ""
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
