package remote

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/semaphore"
)

// refusalsBeforeGivingUp is two, so that one host with a password of its own does not stop the rest.
const refusalsBeforeGivingUp = 2

// trial lets one host at a time try a password until some host accepts it. A mistyped one, sent to
// every host at once, would lock an account that is kept in a central directory.
type trial struct {
	turn      *semaphore.Weighted // guards the rest
	accepted  bool
	refusedBy []string
}

type verdict int

const (
	undecided verdict = iota
	accepted
	refused
)

// tryPassword waits until endpoint may be sent the password. The caller must then report, once, how it
// went. kind is Auth for a login and Privilege for sudo.
func (p *Pool) tryPassword(ctx context.Context, kind Kind, user, password, endpoint string) (report func(verdict), err error) {
	t, _ := p.trials.get(fmt.Sprintf("%s %q %q", kind, user, password), func() (*trial, error) {
		return &trial{turn: semaphore.NewWeighted(1)}, nil
	})
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if t.accepted {
		t.turn.Release(1)
		return func(verdict) {}, nil
	}
	if len(t.refusedBy) == refusalsBeforeGivingUp {
		defer t.turn.Release(1)
		return nil, &Error{Kind: kind, Err: errWrongPassword, Evidence: "refused at " + strings.Join(t.refusedBy, " and "),
			Summary: fmt.Sprintf("Other hosts refused the password of %s, so it was not tried here.", user),
			Remedy:  "Run again with the right one. It is held back to keep the account from being locked."}
	}
	return func(v verdict) {
		t.accepted = v == accepted
		if v == refused {
			t.refusedBy = append(t.refusedBy, endpoint)
		}
		t.turn.Release(1)
	}, nil
}
