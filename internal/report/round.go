package report

import (
	"slices"
	"time"

	"nodelift/internal/alike"
	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// Round is one preflight and the work that followed it. A run over several versions has one for each.
type Round struct {
	Run event.Run
	// Waivers are the blockers that the operator set aside, and Findings the others that are notable.
	Findings, Waivers []finding.Group
	Passed, Unchecked int
	// Began is true once a phase has started.
	Began bool
	Logs  []*HostLog

	plan    *event.Plan
	phase   int
	planned map[[2]string]event.Step // the phase's, by host and id
	logs    map[string]*HostLog
}

// HostLog is the steps that one host went through.
type HostLog struct {
	Host  string
	Steps []*Step
}

func (l *HostLog) last() *Step { return l.Steps[len(l.Steps)-1] }

// Step is one attempt at a planned step.
type Step struct {
	event.Step
	Host  string
	Began time.Time
	Took  time.Duration
	// Result is "done", "nothing to do", "failed" or "not finished".
	Result  string
	Failure string
	Notes   []string
	Backups []event.Backup
}

const (
	done        = "done"
	skipped     = "nothing to do"
	failed      = "failed"
	notFinished = "not finished"
)

func newRound(checked event.Event) *Round {
	r := &Round{Run: *checked.Run, Passed: finding.Count(checked.Findings, finding.OK), logs: map[string]*HostLog{}}
	for _, group := range finding.Groups(checked.Findings) {
		switch first := group[0]; {
		case first.Unchecked:
			r.Unchecked += len(group)
		case first.Waived:
			r.Waivers = append(r.Waivers, group)
		case first.Notable():
			r.Findings = append(r.Findings, group)
		}
	}
	return r
}

// Title says what the round was for.
func (r *Round) Title() string { return title(r.Run, "") }

func (r *Round) apply(e event.Event) {
	switch e.Type {
	case event.Planned:
		r.plan, r.phase = e.Plan, -1
	case event.PhaseStarted:
		r.startPhase(e.Message)
	case event.StepStarted:
		r.begin(e)
	case event.StepDone:
		r.end(e, done)
	case event.StepSkipped:
		r.end(e, skipped)
	case event.StepFailed:
		r.end(e, failed).Failure = e.Message
	case event.Note:
		if step := r.latest(e.Host, e.Step); step != nil && e.Step != "" {
			step.Notes = append(step.Notes, e.Message)
		}
	case event.BackedUp:
		if step := r.latest(e.Host, ""); step != nil && !slices.Contains(step.Backups, *e.Backup) {
			step.Backups = append(step.Backups, *e.Backup)
		}
	}
}

func (r *Round) startPhase(name string) {
	r.Began, r.planned = true, map[[2]string]event.Step{}
	if r.phase = r.plan.PhaseAfter(r.phase, name); r.phase < 0 {
		return
	}
	for _, job := range r.plan.Phases[r.phase].Jobs {
		for _, step := range job.Steps {
			r.planned[[2]string{job.Host, step.ID}] = step
		}
	}
}

func (r *Round) begin(e event.Event) *Step {
	if r.logs[e.Host] == nil {
		r.logs[e.Host] = &HostLog{Host: e.Host}
		r.Logs = append(r.Logs, r.logs[e.Host])
	}
	step := &Step{Step: r.planned[[2]string{e.Host, e.Step}], Host: e.Host, Began: e.Time, Result: notFinished}
	step.ID = e.Step
	r.logs[e.Host].Steps = append(r.logs[e.Host].Steps, step)
	return step
}

func (r *Round) end(e event.Event, result string) *Step {
	step := r.latest(e.Host, e.Step)
	if step == nil || step.Result != notFinished { // its probe settled it
		step = r.begin(e)
	}
	step.Result, step.Took = result, e.Time.Sub(step.Began)
	return step
}

// latest returns the host's last attempt at that step, or at any if the id is empty.
func (r *Round) latest(host, id string) *Step {
	if log := r.logs[host]; log != nil {
		for _, step := range slices.Backward(log.Steps) {
			if id == "" || step.ID == id {
				return step
			}
		}
	}
	return nil
}

// Failures returns every attempt that failed, also those that a retry made good.
func (r *Round) Failures() []*Step {
	return r.steps(func(s *Step) bool { return s.Result == failed })
}

func (r *Round) steps(wanted func(*Step) bool) (steps []*Step) {
	for _, log := range r.Logs {
		for _, step := range log.Steps {
			if wanted(step) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// Change is the attempts that made the same change to files, or may have.
type Change []*Step

// Changes returns the steps that have a diff or kept a backup, once for the hosts that share them.
func (r *Round) Changes() []Change {
	changing := r.steps(func(s *Step) bool { return s.Result != skipped && (s.Diff != "" || len(s.Backups) > 0) })
	return alike.Groups(Change(changing), func(s *Step) [4]string { return [4]string{s.ID, s.What, s.Diff, s.Result} })
}
