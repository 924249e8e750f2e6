package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// resetRetries is how often a handshake is tried again when the server drops it, as sshd does at random past MaxStartups.
const resetRetries = 6

// link is the way to one SSH server. It keeps at most one connection, made on demand.
type link struct {
	pool         *Pool
	target       *target
	via          *link  // the bastion, if any
	proxyCommand string // run when there is no bastion, or when only ssh can log in to it
	useCommand   atomic.Bool

	turn     *semaphore.Weighted // held while connecting; guards the fields below
	current  *connection
	failures atomic.Int64
	failure  error
	refused  error // a password was wrong: sending it again could lock the account

	mu        sync.Mutex
	notes     []string
	spareKeys []string
}

func newLink(p *Pool, t *target) *link {
	l := &link{pool: p, target: t, turn: semaphore.NewWeighted(1)}
	for _, option := range []string{"BindAddress", "KnownHostsCommand", "PKCS11Provider", "RevokedHostKeys"} {
		if t.options.UnlessNone(strings.ToLower(option)) != "" {
			l.warn("The SSH option " + option + " is not supported and is ignored.")
		}
	}
	return l
}

// connect returns the live connection, which the caller must release.
// Callers that waited through a failed attempt share its error.
func (l *link) connect(ctx context.Context) (*connection, error) {
	seen := l.failures.Load()
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer l.turn.Release(1)
	switch {
	case l.current != nil && l.current.hold():
		return l.current, nil
	case l.refused != nil:
		return nil, l.refused
	case l.failures.Load() != seen:
		return nil, l.failure
	}
	c, err := l.dial(ctx)
	if err != nil && ctx.Err() == nil {
		l.failure = err
		l.failures.Add(1)
	}
	l.current = c
	return c, err
}

func (l *link) dial(ctx context.Context) (*connection, error) {
	if l.via == nil || l.useCommand.Load() {
		return l.dialWithRetries(ctx, nil)
	}
	for retried := false; ; retried = true {
		bastion, err := l.via.connect(ctx)
		if err != nil {
			return l.withoutBastion(ctx, err)
		}
		c, err := l.dialWithRetries(ctx, bastion)
		bastion.release()
		if err == nil || retried || bastion.broken() == nil {
			return c, err
		}
		bastion.close(err) // it had died unnoticed, which is no fault of this host
	}
}

// withoutBastion follows a failure to log in to the bastion.
func (l *link) withoutBastion(ctx context.Context, err error) (*connection, error) {
	// ssh has ways in that this package lacks, such as Kerberos or a ControlMaster that is already logged in.
	if l.proxyCommand != "" && (isKind(err, Auth) || isKind(err, Config)) {
		c, commandErr := l.dialWithRetries(ctx, nil)
		if !isKind(commandErr, Unreachable) {
			l.useCommand.Store(true)
			return c, commandErr
		}
	}
	if e, ok := errors.AsType[*Error](err); ok {
		wrapped := *e
		wrapped.Summary = fmt.Sprintf("At the bastion %s: %s", l.via.target.alias, e.Summary)
		return nil, &wrapped
	}
	return nil, err
}

func (l *link) dialWithRetries(ctx context.Context, bastion *connection) (*connection, error) {
	for attempt := 0; ; attempt++ {
		c, err := l.dialOnce(ctx, bastion)
		if !errors.Is(err, errDropped) || attempt == resetRetries {
			return c, err
		}
		if err := backOff(ctx, 50*time.Millisecond, attempt); err != nil {
			return nil, err
		}
	}
}

func (l *link) dialOnce(ctx context.Context, bastion *connection) (*connection, error) {
	t := l.target
	cost, slots := 1, []*semaphore.Weighted{l.pool.handshakes}
	open := func(ctx context.Context) (net.Conn, error) { return l.pool.dial(ctx, t.network(), t.address()) }
	switch {
	case bastion != nil:
		cost = 0
		open = func(ctx context.Context) (net.Conn, error) { return bastion.tunnel(ctx, "tcp", t.address()) }
	case l.proxyCommand != "":
		cost, slots = proxyCommandDescriptors, []*semaphore.Weighted{l.pool.proxyHandshakes, l.pool.handshakes}
		open = func(context.Context) (net.Conn, error) { return startProxy(l.proxyCommand) }
	}
	for _, slot := range slots {
		if err := slot.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer slot.Release(1)
	}
	if err := l.pool.descriptors.take(ctx, cost); err != nil {
		return nil, err
	}
	c, err := l.handshake(ctx, open)
	if err != nil {
		l.pool.descriptors.give(cost)
		return nil, err
	}
	l.pool.descriptors.track(c, cost)
	go c.watch(t.aliveEvery, t.aliveCount)
	return c, nil
}

func (l *link) warn(text string) { l.remember(&l.notes, text) }

// offerAlso adds keys to try after the link's own.
func (l *link) offerAlso(paths []string) {
	l.remember(&l.spareKeys, paths...)
	if l.via != nil {
		l.via.offerAlso(paths)
	}
}

func (l *link) remember(list *[]string, items ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, item := range items {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

func (l *link) recall(list *[]string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(*list)
}

func (l *link) warnings() []string {
	warnings := l.recall(&l.notes)
	if l.via != nil {
		for _, warning := range l.via.warnings() {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, fmt.Sprintf("At the bastion %s: %s", l.via.target.alias, warning))
			}
		}
	}
	return warnings
}

// backOff waits about first×2^attempt, with jitter so that hosts refused together do not return together.
func backOff(ctx context.Context, first time.Duration, attempt int) error {
	delay := first << min(attempt, 5)
	select {
	case <-time.After(delay/2 + rand.N(delay)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
