package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	maxSessions = 10 // sshd's default MaxSessions
	// refusalsWhenIdle is how many refusals are put down to sessions that the server has yet to clear away.
	refusalsWhenIdle = 6
)

var errSessionsRefused = errors.New("the server refuses to open a session")

// process is a started command, here or on a host.
type process struct {
	stdin          io.Writer
	closeStdin     func() error
	stdout, stderr io.Reader
	close          func()       // does not block, and does not signal the command
	broken         func() error // why the link to it ended, if it did
}

// start runs a command on the host. A connection that turns out to be dead is replaced, which is safe
// because nothing has been sent.
func (l *link) start(ctx context.Context, command string, pty bool) (*process, error) {
	return withConnection(ctx, l, func(c *connection) (*process, error) { return c.start(ctx, command, pty) })
}

func withConnection[T any](ctx context.Context, l *link, use func(*connection) (T, error)) (result T, err error) {
	for range 2 {
		var c *connection
		if c, err = l.connect(ctx); err != nil {
			return result, err
		}
		result, err = use(c)
		c.release()
		if _, explained := errors.AsType[*Error](err); err == nil || explained || ctx.Err() != nil {
			return result, err
		}
		c.close(err)
	}
	if errors.Is(err, errSessionsRefused) {
		return result, &Error{Kind: Config, Summary: "The server accepts the login but refuses to run commands.", Evidence: err.Error(),
			Remedy: "Check MaxSessions in its sshd_config.", Err: err}
	}
	return result, &Error{Kind: Unreachable, Summary: fmt.Sprintf("%s closed the connection after the login.", l.target.address()),
		Evidence: err.Error(), Remedy: "Look at sshd's log on the host.", Err: err}
}

func (c *connection) start(ctx context.Context, command string, pty bool) (*process, error) {
	if err := c.sessions.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	channel, err := c.openSession(ctx)
	if err == nil && !c.hold() {
		err = context.Cause(c.alive)
	}
	if err != nil {
		c.sessions.Release(1)
		return nil, err
	}
	c.running.Add(1)
	// No reply is awaited, which saves a round trip: a command that did not start prints no marker.
	// Even sending can block on a silent link.
	started := make(chan struct{})
	go func() {
		defer close(started)
		if pty {
			_, _ = channel.SendRequest("pty-req", false, quietTerminal())
		}
		_, _ = channel.SendRequest("exec", false, ssh.Marshal(struct{ Command string }{command}))
	}()
	select {
	case <-started:
	case <-ctx.Done():
	}
	return &process{
		stdin: channel, closeStdin: channel.CloseWrite, stdout: channel, stderr: channel.Stderr(),
		broken: c.broken,
		close: func() {
			c.release()
			go func() {
				channel.Close()
				c.running.Add(-1)
				c.sessions.Release(1)
			}()
		},
	}, nil
}

// openSession waits its turn where the server allows fewer sessions than usual.
func (c *connection) openSession(ctx context.Context) (ssh.Channel, error) {
	for attempt, idle := 0, 0; ; attempt++ {
		channel, err := c.openChannel(ctx)
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); !refused {
			return channel, err
		}
		if c.running.Load() > 0 {
			idle = 0
		} else if idle++; idle == refusalsWhenIdle {
			return nil, fmt.Errorf("%w: %w", errSessionsRefused, err)
		}
		if err := backOff(ctx, 10*time.Millisecond, attempt); err != nil {
			return nil, err
		}
	}
}

func (c *connection) openChannel(ctx context.Context) (ssh.Channel, error) {
	type outcome struct {
		channel ssh.Channel
		err     error
	}
	opened := make(chan outcome)
	go func() {
		channel, requests, err := c.client.OpenChannel("session", nil)
		if err == nil {
			go ssh.DiscardRequests(requests)
		}
		select {
		case opened <- outcome{channel, err}:
		case <-ctx.Done():
			if err == nil {
				channel.Close()
			}
		}
	}()
	select {
	case o := <-opened:
		return o.channel, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// quietTerminal is a pty request with echo off, so that a password is never sent back.
func quietTerminal() []byte {
	return ssh.Marshal(struct {
		Term                         string
		Columns, Rows, Width, Height uint32
		Modes                        []byte
	}{Term: "dumb", Columns: 80, Rows: 24, Modes: []byte{ssh.ECHO, 0, 0, 0, 0, 0}})
}
