package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/semaphore"
)

// wire is the byte stream under an SSH connection. It notes whether the other end still speaks.
type wire struct {
	net.Conn
	heard, broken atomic.Bool
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	w.heard.Store(true)
	if err != nil {
		w.broken.Store(true)
	}
	return n, err
}

// connection is one logged-in SSH connection.
type connection struct {
	client      *ssh.Client
	wire        *wire
	descriptors *descriptors
	sessions    *semaphore.Weighted
	running     atomic.Int32    // open sessions
	alive       context.Context // ends, with the reason, when the connection does
	end         context.CancelCauseFunc
}

func newConnection(client *ssh.Client, w *wire, d *descriptors) *connection {
	alive, end := context.WithCancelCause(context.Background())
	return &connection{client: client, wire: w, descriptors: d, sessions: semaphore.NewWeighted(maxSessions), alive: alive, end: end}
}

// hold keeps the connection from being closed as idle, until release. It fails if the connection has ended.
func (c *connection) hold() bool { return c.descriptors.hold(c) }
func (c *connection) release()   { c.descriptors.release(c) }

func (c *connection) close(reason error) {
	c.end(reason)
	c.wire.Close()
	c.descriptors.forget(c)
}

// broken says why the connection ended, or nil. The wire knows a moment before the rest does.
func (c *connection) broken() error {
	if c.alive.Err() == nil && c.wire.broken.Load() {
		return errors.New("the connection was closed")
	}
	return context.Cause(c.alive)
}

// watch sends keepalives while the server is silent, and closes the connection when count in a row go unanswered.
func (c *connection) watch(every time.Duration, count int) {
	go func() { c.close(fmt.Errorf("the connection ended: %w", c.client.Wait())) }()
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for unanswered := 0; ; {
		select {
		case <-c.alive.Done():
			return
		case <-ticker.C:
		}
		if c.wire.heard.Swap(false) {
			unanswered = 0
		}
		if unanswered == count {
			c.close(fmt.Errorf("no answer to keepalives for %s", time.Duration(count)*every))
			return
		}
		unanswered++
		go func() { _, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) }() // any bytes count as the answer
	}
}

// tunnel opens a connection from the server. It goes through a pipe because an SSH channel has no
// deadlines, and closing one does not wake its reader while the server is silent.
func (c *connection) tunnel(ctx context.Context, network, addr string) (net.Conn, error) {
	channel, err := c.client.DialContext(ctx, network, addr)
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		if refusal.Reason == ssh.ConnectionFailed {
			return nil, &Error{Kind: Unreachable, Err: err, Evidence: err.Error(), Remedy: "Check that it is up and that no firewall is in the way.",
				Summary: fmt.Sprintf("The SSH server cannot connect onward to %s (%s).", addr, refusal.Message)}
		}
		return nil, &Error{Kind: Config, Err: err, Evidence: err.Error(),
			Summary: fmt.Sprintf("The SSH server refuses to forward a connection to %s.", addr),
			Remedy:  "Allow it with AllowTcpForwarding and PermitOpen in that server's sshd_config."}
	}
	if err == nil && !c.hold() {
		err = context.Cause(c.alive)
	}
	if err != nil {
		if ctx.Err() == nil {
			c.close(err)
		}
		return nil, err
	}
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(far, channel)
		far.Close()
	}()
	go func() {
		defer c.release()
		_, _ = io.Copy(channel, far)
		channel.Close()
		_, _ = io.Copy(io.Discard, far) // a writer must not block while the last replies are still being read
	}()
	return near, nil
}
