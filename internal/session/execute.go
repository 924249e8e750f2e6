package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"nodelift/internal/engine"
	"nodelift/internal/journal"
	"nodelift/internal/lock"
)

// farewellTimeout bounds each request that a run makes on its way out.
const farewellTimeout = 3 * time.Second

// execute runs the plan under the cluster's lock, with every event on disk before the change that it announces.
func (s *Session) execute(r *review) (err error) {
	s.pool.StopPrompting()
	if s.journal == nil {
		if s.journal, err = journal.Create(s.config.StateDir, s.id, s.Log); err != nil {
			return fmt.Errorf("the journal cannot be written (see --state-dir): %w", err)
		}
	}
	claim := lock.New(s.api.client, s.id)
	if err := claim.Hold(s.Desk.Working); err != nil {
		return err
	}
	defer s.keep(claim)()
	defer s.tellOfFailures(r.in)()

	run := engine.Engine{Log: s.Log, Desk: s.Desk, Guided: s.config.Guided && !s.config.Yes, Checkpoint: func(ctx context.Context) error {
		err := claim.Hold(ctx)
		if _, lost := errors.AsType[*lock.HeldError](err); lost {
			s.Desk.Abandon(err)
		}
		return cmp.Or(err, s.journal.Sync())
	}}
	results, err := run.Run(r.plan)
	s.recaps.record(r.plan, results)
	return err
}

// keep renews the lock until the function that it returns is called. A run that loses the lock changes nothing more.
func (s *Session) keep(claim *lock.Lock) (release func()) {
	ctx, stop := context.WithCancel(s.Desk.Alive)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if lost := claim.Keep(ctx); lost != nil {
			s.Desk.Abandon(lost)
		}
	}()
	return func() {
		stop()
		<-stopped
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		claim.Release(ctx)
	}
}
