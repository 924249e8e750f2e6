// Package session is one run from inventory to outcome: facts, findings, plan, consent, engine.
// It tells of itself only through events.
package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodelift/internal/engine"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/hook"
	"nodelift/internal/host"
	"nodelift/internal/journal"
	"nodelift/internal/platform"
	"nodelift/internal/platform/kubeadm"
	"nodelift/internal/platform/openshift"
	"nodelift/internal/playbook"
	"nodelift/internal/preflight"
	"nodelift/internal/remote"
	"nodelift/inventory"
)

// Session is one run.
type Session struct {
	Log  *event.Log
	Desk *engine.Desk

	config    Config
	id        string
	platform  platform.Platform
	layout    facts.Layout
	pool      *remote.Pool
	hosts     []*member
	nodes     *nodeBoard
	playbooks *playbook.Runner

	// These are set as the run gets that far.
	api     *apiAccess
	journal *journal.Journal
	recaps  recaps
	choices
	// finishedHop is the latest review whose plan is done, when more minors follow it.
	finishedHop *review
}

// member is a host that the run talks to.
type member struct {
	*inventory.Host
	selected bool
	address  string
	// connection is nil when the inventory's settings for it cannot be used, and err then says why.
	connection *remote.Host
	err        error
}

// New prepares a session. It contacts nothing.
func New(ctx context.Context, config Config) *Session {
	secrets := append(config.Inventory.Secrets(), config.Connection.Password, config.Connection.BecomePassword)
	s := &Session{
		Log:      event.NewLog(event.NewScrubber(secrets)),
		config:   config,
		id:       time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		platform: kubeadm.Platform{Patches: config.Patches, Hosts: config.Inventory.Hosts()},
		recaps:   recaps{},
	}
	s.Desk = engine.NewDesk(ctx, s.Log)
	if config.Inventory.IsOpenShift() {
		s.platform = openshift.New(config.Inventory.Hosts())
	}
	s.layout = s.platform.Layout()
	s.nodes = newNodeBoard(s.Log, s.layout)

	options := remote.Options{Forks: config.Forks}
	if config.CanPrompt {
		options.Prompter = prompter{s.Desk}
	}
	s.pool = remote.NewPool(options)
	selected := map[*inventory.Host]bool{}
	for _, h := range config.Selected {
		selected[h] = true
	}
	for _, h := range config.Inventory.Hosts() {
		if selected[h] || s.needs(h) {
			s.hosts = append(s.hosts, s.newMember(h, selected[h]))
		}
	}
	s.everyone, s.offersTargets = s.hosts, config.Operation == preflight.Upgrade && config.Requested.IsZero()
	s.playbooks = s.newRunner()
	return s
}

// needs reports whether a host is asked even when it is not selected. The control plane gives the API, and bounds the target.
func (s *Session) needs(h *inventory.Host) bool {
	return h.Roles().ControlPlane || h.Name == s.config.Playbooks.HostName || h.Name == s.config.RollbackHost
}

// newRunner uses the playbook host's connection, or a local one, and in either case no sudo.
func (s *Session) newRunner() *playbook.Runner {
	name := s.config.Playbooks.HostName
	runs := &member{connection: s.pool.Host(inventory.Connection{Name: "localhost", Local: true})}
	if i := slices.IndexFunc(s.hosts, func(m *member) bool { return m.Name == name }); i >= 0 {
		runs = s.hosts[i]
	}
	runner := &playbook.Runner{Settings: s.config.Playbooks}
	if runs.connection != nil {
		runner.Host = host.Host{Connection: runs.connection.AsLogin()}
	}
	return runner
}

func (s *Session) newMember(h *inventory.Host, selected bool) *member {
	settings, err := h.Connection(s.config.Connection)
	m := &member{Host: h, selected: selected, address: settings.Address, err: err}
	if err == nil {
		m.connection = s.pool.Host(settings)
	}
	return m
}

// Run goes as far as the mode and the operator allow, and ends with a RunFinished event.
func (s *Session) Run() event.Result {
	defer s.pool.Close()
	defer s.Desk.Abandon(nil)
	s.Log.Emit(event.Event{Type: event.RunStarted, Message: "run " + s.id, Run: s.describe(nil)})

	last, err := s.run()
	message, outcome := s.conclude(last, afterHop(s.finishedHop, last, err))
	message = s.withChoices(message, &outcome)
	if s.journal != nil {
		outcome.Journal = s.journal.Path()
		s.tell(last.in, hook.Call{Point: hook.AtEnd, Result: string(outcome.Result), Message: s.Log.Scrub(message)})
	}
	s.Log.Emit(event.Event{Type: event.RunFinished, Message: message, Outcome: &outcome})
	if s.journal != nil {
		_ = s.journal.Close() // the work is done, and the front end has every event
	}
	return outcome.Result
}

var (
	errBlocked      = errors.New("blocked")
	errNeedsConsent = errors.New("needs consent")
)

// run returns the latest review, which is nil only if the first one was cut short.
func (s *Session) run() (*review, error) {
	var latest, agreed *review
	for {
		r, err := s.review()
		if err != nil {
			return latest, err
		}
		latest = r
		// A fix on the side that finds nothing to do is still shown, and left by the operator.
		if s.config.Mode != Apply || (!r.blocked() && r.plan.Empty() && s.resume == nil) {
			return r, r.verdict()
		}
		if !r.samePlanAs(agreed) && !r.followsFrom(s.finishedHop) {
			approved, err := s.seekConsent(r)
			if err != nil {
				return r, err
			}
			if agreed = nil; !approved {
				continue
			}
			// Facts go stale while someone reads a plan. The consent holds if fresh ones give the same plan.
			if agreed = r; r.isStale() && !s.config.Yes {
				continue
			}
		}
		switch err := s.execute(r); {
		case err == nil && r.repairOnly:
			agreed = nil
		case err == nil && s.resume != nil:
			agreed = nil
			s.endAside()
		case err == nil && s.config.Operation == preflight.Upgrade && len(r.in.Later) > 0:
			s.finishedHop = r
		case err == nil && s.config.Operation == preflight.Fix:
			return s.checkFixed(r)
		default:
			return r, err
		}
	}
}

// checkFixed runs preflight again: a remedy counts only once its finding has gone.
func (s *Session) checkFixed(before *review) (*review, error) {
	after, err := s.check()
	if err != nil {
		return before, err
	}
	if i := slices.IndexFunc(after.findings, func(f finding.Finding) bool { return f.Severity == finding.Planned }); i >= 0 {
		return after, fmt.Errorf("on %s the check %s still says: %s", after.findings[i].Host, after.findings[i].Check, after.findings[i].Summary)
	}
	return after, after.verdict()
}

// seekConsent returns false when the operator wants the cluster checked again.
func (s *Session) seekConsent(r *review) (bool, error) {
	question := event.Event{Message: "Go ahead with this plan?", Question: &event.Question{Kind: event.AskPlan}}
	switch {
	case r.blocked() && (!s.config.Guided || s.config.Yes):
		return false, errBlocked
	case r.blocked():
		question = event.Event{Message: "Mend the blockers, then check again.", Question: &event.Question{Kind: event.AskBlocked}}
	case s.config.Yes:
		s.Desk.ApproveAll()
		return true, nil
	case !s.config.Guided:
		return false, errNeedsConsent
	}
	question.Question.Options = s.options(r)
	answer, err := s.Desk.Ask(question)
	if err == nil && answer.Choice != event.ChooseYes {
		err = s.reconsider(r, question.Question.Options, answer)
	}
	if err != nil && r.blocked() {
		err = errBlocked
	}
	return answer.Choice == event.ChooseYes && !r.blocked(), err
}

func (s *Session) describe(in *preflight.Input) *event.Run {
	run := &event.Run{ID: s.id, Operation: s.config.Operation, Platform: s.platform.Name(), To: s.config.Requested.String(), Checks: preflight.HostCheckIDs()}
	if in != nil {
		run.From, run.To = in.Oldest().String(), in.Target.String()
	}
	if s.config.Operation == preflight.Rollback {
		run.Checks = []string{preflight.Rollback}
	}
	first := max(0, slices.IndexFunc(s.hosts, func(m *member) bool { return m.Roles().ControlPlane }))
	run.Cluster = s.hosts[first].Name
	for _, m := range s.everyone {
		if m.selected || m.Name == s.config.RollbackHost {
			run.Hosts = append(run.Hosts, event.Host{Name: m.Name, Role: m.Roles().String(), IsNode: m.Roles().IsNode(), LeftOut: slices.Contains(s.leftOut, m.Name)})
		}
	}
	return run
}
