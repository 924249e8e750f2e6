package session

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/plan"
	"nodelift/internal/platform"
	"nodelift/internal/preflight"
	"nodelift/internal/words"
)

// freshFor is how long facts may be acted on without gathering them again.
const freshFor = 2 * time.Minute

// review is one round of preflight, and the plan that follows from it.
type review struct {
	in       *preflight.Input
	findings []finding.Finding
	made     time.Time
	// plan is nil when blockers leave nothing to plan from.
	plan *plan.Plan
	// repairOnly is true for a plan that only finishes the nodes that an earlier run left out of service.
	// Blockers count after that: a half-done node must not block its own repair.
	repairOnly bool
}

func (r *review) blocked() bool {
	return r.in.Blocking(r.findings) > 0 && !r.repairOnly
}

func (r *review) verdict() error {
	if finding.Count(r.findings, finding.Blocker) > 0 {
		return errBlocked
	}
	return nil
}

func (r *review) isStale() bool { return time.Since(r.made) > freshFor }

func (r *review) samePlanAs(agreed *review) bool {
	return agreed != nil && !r.blocked() && reflect.DeepEqual(r.plan.View(), agreed.plan.View())
}

func (s *Session) review() (*review, error) {
	if s.config.Operation == preflight.Rollback {
		return s.reviewRollback()
	}
	r, err := s.check()
	if err == nil && s.config.Mode != Check {
		err = s.makePlan(r)
	}
	return r, err
}

func (s *Session) check() (*review, error) {
	in, err := s.gatherFacts()
	if err == nil {
		err = s.config.Rollout.narrow(in)
	}
	if err != nil {
		return nil, err
	}
	r := &review{in: in, findings: preflight.All(in), made: time.Now()}
	preflight.MarkFixable(in, r.findings)
	s.Log.Emit(event.Event{Type: event.PreflightDone, Message: tally(r.findings), Run: s.describe(in), Findings: r.findings})
	return r, nil
}

func (s *Session) makePlan(r *review) error {
	unplannable := preflight.Unplannable(r.findings)
	if r.in.API == nil || unplannable[""] {
		return nil
	}
	hosts := slices.DeleteFunc(r.in.SelectedNodes(), func(h *facts.Host) bool { return !r.in.HasWork(h) || unplannable[h.Name] })
	marked := slices.DeleteFunc(slices.Clone(hosts), func(h *facts.Host) bool { return h.Mark() == nil })
	switch planner := s.planner(r.in); {
	case len(marked) > 0 && r.blocked() && s.config.Mode == Apply:
		r.repairOnly = true
		s.announce(r, planner.Repair(marked))
	case len(unplannable) > 0:
	case r.in.Operation == preflight.Roll:
		return s.planRoll(r, planner, hosts)
	default:
		s.announce(r, planner.Plan(hosts))
	}
	return nil
}

func (s *Session) announce(r *review, p *plan.Plan) {
	r.plan = p
	view := p.View()
	for _, later := range r.in.Later {
		view.Later = append(view.Later, later.String())
	}
	s.Log.Emit(event.Event{Type: event.Planned, Message: words.Count(len(p.Phases), "phase"), Plan: view})
}

func (s *Session) planner(in *preflight.Input) platform.Planner {
	run := &actions.Run{
		Settings: s.config.Settings, Consent: in.Consent, IgnorePressure: slices.Contains(in.Ignored, preflight.PressureCheck),
		ID: s.id, BackupName: s.backupName(in), Operation: in.Operation, Layout: s.layout,
		API: s.api.client, Mirror: s.api.mirror, Playbooks: s.playbooks, Emit: s.Log.Emit,
	}
	if in.Operation == preflight.Upgrade || in.Operation == preflight.Rollback {
		run.Target = in.Target
	}
	nodes := map[*facts.Host]*actions.Node{}
	for i, h := range in.Hosts { // they are s.hosts, in order
		if h.Machine != nil {
			nodes[h] = run.Node(h, s.hosts[i].connection)
		}
	}
	run.WatchControlPlane(in.Cluster, nodes, slices.Contains(in.Ignored, preflight.EtcdCheck))
	planner := platform.Planner{Platform: s.platform, Input: in, Node: func(h *facts.Host) *actions.Node { return nodes[h] }}
	s.config.Rollout.applyTo(&planner)
	return planner
}

// tally counts the findings that are not ok.
func tally(findings []finding.Finding) string {
	return fmt.Sprintf("%s, %s, %d planned", words.Count(finding.Count(findings, finding.Blocker), "blocker"),
		words.Count(finding.Count(findings, finding.Warning), "warning"), finding.Count(findings, finding.Planned))
}

// headline names a host's checks that are not ok, by severity.
func headline(findings []finding.Finding) string {
	var parts []string
	for _, severity := range []finding.Severity{finding.Blocker, finding.Warning, finding.Planned} {
		var checks []string
		for _, f := range findings {
			if f.Severity == severity && !f.Unchecked {
				checks = append(checks, f.Check)
			}
		}
		if len(checks) > 0 {
			parts = append(parts, string(severity)+": "+strings.Join(slices.Compact(checks), ", "))
		}
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, "; ")
	case slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Unchecked }):
		return "not checked"
	}
	return "ok"
}
