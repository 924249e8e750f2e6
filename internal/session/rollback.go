package session

import (
	"slices"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
)

// reviewRollback has no use for preflight, whose checks are about going forward on a healthy node.
// It needs the host, its Node, and a record of what the host had.
func (s *Session) reviewRollback() (*review, error) {
	in, err := s.gatherFacts()
	if err != nil {
		return nil, err
	}
	h := in.Hosts[slices.IndexFunc(in.Hosts, func(h *facts.Host) bool { return h.Name == s.config.RollbackHost })]
	f := preflight.OK("the host's earlier packages and files are on record")
	switch {
	case h.Err != nil:
		f = preflight.Blocker("%v", h.Err)
	case in.APIErr != nil:
		f = preflight.Blocker("%v", in.APIErr)
	case !h.Roles.IsNode():
		f = preflight.Blocker("the host runs no kubelet")
	case h.NodeErr != nil:
		f = preflight.Blocker("%v", h.NodeErr)
	default:
		s.nodes.follow(h.Node.Name, h.Name)
		if in.Target, err = s.platform.RollbackTarget(h); err != nil {
			f = preflight.Blocker("%v", err)
		}
	}
	f.Check, f.Host, h.Selected = preflight.Rollback, h.Name, true
	r := &review{in: in, findings: []finding.Finding{f}, made: time.Now()}
	s.Log.Emit(event.Event{Type: event.PreflightDone, Message: tally(r.findings), Run: s.describe(in), Findings: r.findings})
	if !r.blocked() {
		s.announce(r, s.planner(in).Rollback(h))
	}
	return r, nil
}
