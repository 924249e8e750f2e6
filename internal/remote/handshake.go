package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
)

var (
	errDropped  = errors.New("the server dropped the handshake")
	errDeadline = errors.New("the handshake timed out")
)

const checkReachable = "Check that the host is up, and its ansible_host and ansible_port."

// handshake is one attempt to log in.
type handshake struct {
	ctx      context.Context
	link     *link
	deadline *time.Timer
	wire     *wire
	// The library checks the host key on a goroutine of its own.
	keyAccepted, keyChanged atomic.Bool
	asked                   atomic.Bool
}

// handshake dials and logs in under one deadline: the library's own covers only the TCP connect.
func (l *link) handshake(ctx context.Context, open func(context.Context) (net.Conn, error)) (*connection, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	h := &handshake{ctx: ctx, link: l, deadline: time.AfterFunc(l.target.timeout, func() { cancel(errDeadline) })}
	defer h.deadline.Stop()

	known, err := l.pool.knownHosts.lookup(l.target)
	if err != nil {
		return nil, err
	}
	conn, err := open(ctx)
	if err != nil {
		return nil, h.explainDial(err)
	}
	h.wire = &wire{Conn: conn}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	login := newLogin(h)
	defer login.conclude(undecided)
	sshConn, channels, requests, err := ssh.NewClientConn(h.wire, l.target.address(), h.config(known, login))
	if !keep() && err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, h.explain(err, login)
	}
	login.succeeded()
	return newConnection(ssh.NewClient(sshConn, channels, requests), h.wire, l.pool.descriptors), nil
}

func (h *handshake) config(known hostRecords, login *login) *ssh.ClientConfig {
	t := h.link.target
	config := &ssh.ClientConfig{
		User:         t.user,
		AuthCallback: login.next,
		BannerCallback: func(text string) error {
			_, err := login.banner.Write([]byte(text))
			return err
		},
		HostKeyAlgorithms: known.algorithms(t),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if h.keyAccepted.Load() {
				return errors.New("the host key changed in mid-connection")
			}
			if err := h.checkHostKey(known, key); err != nil {
				return err
			}
			h.keyAccepted.Store(true)
			h.deadline.Reset(loginPatience * t.timeout)
			return nil
		},
	}
	config.SetDefaults()
	config.Ciphers = t.algorithms("ciphers", config.Ciphers)
	config.KeyExchanges = t.algorithms("kexalgorithms", config.KeyExchanges)
	config.MACs = t.algorithms("macs", config.MACs)
	return config
}

// pause stops the deadline while the operator thinks, and returns the function that restarts it.
func (h *handshake) pause() func() {
	h.deadline.Stop()
	start := time.Now()
	return func() {
		if time.Since(start) > time.Second {
			h.asked.Store(true)
		}
		h.deadline.Reset(loginPatience * h.link.target.timeout)
	}
}

func (h *handshake) prompts() *prompts {
	if h.link.target.options.Enabled("batchmode", false) {
		return newPrompts(nil)
	}
	return h.link.pool.prompts
}

func (h *handshake) timedOut() bool { return errors.Is(context.Cause(h.ctx), errDeadline) }

func (h *handshake) explainDial(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	t := h.link.target
	reason := rootCause(err).Error()
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		reason = "the name does not resolve (" + dns.Err + ")"
	} else if h.timedOut() {
		reason = fmt.Sprintf("no answer within %s", t.timeout)
	}
	return &Error{Kind: Unreachable, Summary: fmt.Sprintf("Cannot connect to %s: %s.", t.address(), reason),
		Evidence: err.Error(), Remedy: checkReachable, Err: err}
}

func (h *handshake) explain(err error, login *login) error {
	t := h.link.target
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if err := login.notYet(); err != nil {
		return err
	}
	if gap, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return explainAlgorithms(gap)
	}
	if strings.Contains(err.Error(), "no supported host key algorithms") {
		return configError("Add one, such as ssh-ed25519.", "HostKeyAlgorithms names no algorithm that nodelift supports.")
	}
	e := &Error{Kind: Unreachable, Evidence: err.Error(), Remedy: checkReachable, Err: err}
	dropped := errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	proxy, proxied := h.wire.Conn.(*proxyConn)
	if proxied {
		proxy.Close()
		e.Evidence, e.Remedy = tail(proxy.stderr), "Run the ProxyCommand by hand. It gets no terminal here, so it cannot ask for anything."
	}
	switch accepted := h.keyAccepted.Load(); {
	case h.timedOut() && accepted:
		e.Summary = fmt.Sprintf("The login to %s did not finish within %s.", t.address(), loginPatience*t.timeout)
	case h.timedOut():
		e.Summary = fmt.Sprintf("%s did not finish the SSH handshake within %s.", t.address(), t.timeout)
		e.Remedy += " A slow link needs a larger ansible_ssh_timeout."
	case h.asked.Load() && !login.sentSecret:
		// sshd gave up while the operator was thinking. The answer is remembered for the next attempt.
		e.Summary, e.Err = fmt.Sprintf("%s closed the connection during the login.", t.address()), errDropped
	case strings.Contains(strings.ToLower(err.Error()), "too many authentication failures"):
		return login.failure(true)
	case proxied && !accepted:
		e.Summary = fmt.Sprintf("The ProxyCommand ended without reaching %s.", t.address())
		if strings.Contains(e.Evidence, "_exchange_identification") {
			e.Err = errDropped
		}
	case dropped && !accepted:
		e.Summary, e.Err = fmt.Sprintf("%s closed the connection before the SSH handshake.", t.address()), errDropped
		e.Remedy = "Check that the port is sshd's, and look at its log. If it mentions MaxStartups, lower -f/--forks."
	default:
		e.Summary = fmt.Sprintf("The SSH handshake with %s broke off.", t.address())
		e.Evidence = strings.TrimSpace(e.Evidence + "\n" + tail(login.banner))
	}
	return e
}
