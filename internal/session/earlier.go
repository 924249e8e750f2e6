package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/lock"
	"nodelift/internal/preflight"
	"nodelift/internal/remote"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// gatherFacts is survey for a cluster that another run may have a hand in. What a live run
// is in the middle of, or a dead one's command still is, would only look like faults.
func (s *Session) gatherFacts() (*preflight.Input, error) {
	for retried := false; ; {
		s.Log.Emit(event.Event{Type: event.PreflightStarted, Message: "checking " + words.Count(len(s.hosts), "host")})
		s.pool.AskAgain()
		in, err := s.survey()
		if err == nil && !retried && interrupted(in) {
			retried = true
			s.Log.Emit(event.Event{Type: event.Note, Message: "a connection broke during preflight, so it is run once more"})
			continue
		}
		if err != nil || s.config.Mode != Apply {
			return in, err
		}
		if s.api != nil {
			if held, busy := errors.AsType[*lock.HeldError](lock.New(s.api.client, s.id).Peek(s.Desk.Working)); busy {
				return nil, held
			}
		}
		if waited, err := s.awaitEarlierRun(in); err != nil || !waited {
			return in, err
		}
	}
}

// interrupted reports whether a host or the API was reached and then failed to answer.
func interrupted(in *preflight.Input) bool {
	lost := func(err error) bool {
		failure, ok := errors.AsType[*remote.Error](err)
		return ok && failure.Kind == remote.Lost
	}
	return (wait.MayPass(in.APIErr) && slices.ContainsFunc(in.ControlPlane(), (*facts.Host).Readable)) ||
		slices.ContainsFunc(in.Hosts, func(h *facts.Host) bool { return lost(h.Err) || lost(h.OffersErr) })
}

func (s *Session) awaitEarlierRun(in *preflight.Input) (waited bool, err error) {
	ctx := s.Desk.Working
	upgrading := slices.ContainsFunc(in.ControlPlane(), func(h *facts.Host) bool { return h.Machine != nil && h.Machine.Intent != nil })
	if upgrading && wait.MayPass(in.APIErr) {
		err := wait.Until(ctx, &notes{log: s.Log}, wait.Condition{
			For: "the API, whose upgrade an earlier run began", Timeout: s.config.Settings.ReadyTimeout,
			Probe: func(ctx context.Context) (string, error) {
				access, _, err := s.snapshotAPI(ctx)
				if s.api = access; err != nil {
					return err.Error(), nil
				}
				return "", nil
			},
		})
		return err == nil, context.Cause(ctx) // an API that stays away is preflight's to report
	}
	for i, h := range in.Hosts {
		if h.Machine != nil && h.Machine.Busy {
			if err := (host.Host{Connection: s.hosts[i].connection}).AwaitIdle(ctx, &notes{log: s.Log, host: h.Name}, actions.CommandTimeout); err != nil {
				return false, fmt.Errorf("%s: %w", h.Name, err)
			}
			waited = true
		}
	}
	return waited, nil
}
