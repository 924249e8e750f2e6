package remote

import (
	"cmp"
	"context"
	"net"
	"time"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

// access is how a host is reached, over SSH or on this machine.
type access struct {
	user, endpoint string
	timeout        time.Duration
	connect        func(ctx context.Context) (release func(), err error)
	start          func(ctx context.Context, command string, terminal bool) (*process, error)
	dial           func(ctx context.Context, network, addr string) (net.Conn, error)
	warnings       func() []string
}

func (p *Pool) accessFor(ctx context.Context, settings inventory.Connection) (*access, error) {
	if settings.Local {
		return &access{user: sshconfig.LocalUser(), endpoint: sshconfig.LocalUser() + "@localhost (no SSH)", timeout: cmp.Or(settings.Timeout, defaultTimeout),
			connect: func(context.Context) (func(), error) { return func() {}, nil },
			start:   startLocal, dial: p.dialLocal, warnings: func() []string { return nil }}, nil
	}
	r, err := requestFor(settings)
	if err != nil {
		return nil, err
	}
	// Resolving may run ssh -G, and a thousand of those must not run at once.
	if err := p.resolvers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.resolvers.Release(1)
	l, err := p.route(ctx, r, 0)
	if err != nil {
		return nil, err
	}
	return &access{user: l.target.user, endpoint: l.target.endpoint(), timeout: l.target.timeout, start: l.start, warnings: l.warnings,
		connect: func(ctx context.Context) (func(), error) {
			c, err := l.connect(ctx)
			return c.release, err
		},
		dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			return withConnection(ctx, l, func(c *connection) (net.Conn, error) { return c.tunnel(ctx, network, addr) })
		}}, nil
}
