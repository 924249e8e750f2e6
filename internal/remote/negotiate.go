package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
)

// begin gets a privileged shell started on the script. Until that has worked once, Runs go one at a
// time, so that a wrong password is tried once and not by each of them.
func (h *Host) begin(ctx context.Context, a *access, script string) (*exchange, error) {
	if h.asLogin {
		return h.attempt(ctx, a, sudo{}, script)
	}
	if known := h.sudo.Load(); known != nil {
		x, err := h.attempt(ctx, a, *known, script)
		if !isKind(err, Privilege) {
			return x, err
		}
		h.sudo.CompareAndSwap(known, nil)
		if errors.Is(err, errWrongPassword) {
			h.refused.Store(&err)
		}
	}
	// Connecting comes before the queue, so that Runs share one timeout on a dead host.
	release, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := h.starting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if h.sudo.Load() != nil {
		h.starting.Release(1)
		return h.begin(ctx, a, script)
	}
	defer h.starting.Release(1)
	return h.negotiate(ctx, a, script)
}

// negotiate adds what sudo says it lacks, a terminal or a password, until the shell starts.
func (h *Host) negotiate(ctx context.Context, a *access, script string) (*exchange, error) {
	if refused := h.refused.Load(); refused != nil {
		return nil, *refused
	}
	s, err := sudoFor(h.settings, a.user)
	if err != nil {
		return nil, err
	}
	for {
		x, err := h.attempt(ctx, a, s, script)
		refusal, _ := errors.AsType[*Error](err)
		switch {
		case err == nil:
			h.sudo.Store(&s)
			return x, nil
		case !isKind(err, Privilege):
			return nil, err
		case errors.Is(err, errWrongPassword):
			h.refused.Store(&err)
			return nil, err
		case wantsTerminal(refusal.Evidence) && !s.terminal:
			s.terminal = true
		case wantsPassword(refusal.Evidence) && s.password == "":
			password, askErr := h.pool.prompts.secret(ctx, "sudo password for "+a.user)
			if askErr != nil || password == "" {
				return nil, err
			}
			s.password = password
		default:
			return nil, err
		}
	}
}

func (h *Host) attempt(ctx context.Context, a *access, s sudo, script string) (*exchange, error) {
	if strings.ContainsAny(s.password, "\r\n") {
		return nil, configError("Correct "+giveBecomePassword+".", "The become password has a line break in it.")
	}
	f := newFrame(script, s.terminal)
	f.ownLocale = h.asLogin
	p, err := a.start(ctx, s.command(f), s.terminal)
	if err != nil {
		return nil, err
	}
	x := newExchange(ctx, f, p)
	var report func(verdict)
	mayAnswer := func() (err error) {
		report, err = h.pool.tryPassword(ctx, Privilege, a.user, s.password, a.endpoint)
		return err
	}
	err = x.awaitShell(ctx, s.password, mayAnswer, loginPatience*a.timeout)
	switch {
	case report == nil:
	case err == nil:
		report(accepted)
	case errors.Is(err, errWrongPassword):
		report(refused)
	default:
		report(undecided)
	}
	if err != nil {
		p.close()
		return nil, a.explainStart(err, s, x)
	}
	return x, nil
}

func (a *access) explainStart(err error, s sudo, x *exchange) error {
	noise := bytes.ReplaceAll(x.noise(), x.frame.promptMarker(), nil)
	if s.password != "" {
		noise = bytes.ReplaceAll(noise, []byte(s.password), []byte("********"))
	}
	complaint := tail(noise)
	switch broken := x.process.broken(); {
	case isKind(err, Privilege):
		return err
	case errors.Is(err, errWrongPassword):
		return wrongBecomePassword(a.user)
	case broken != nil:
		return lostError(broken)
	case errors.Is(err, errStartTimeout):
		e := &Error{Kind: Unreachable, Evidence: complaint, Err: err,
			Summary: fmt.Sprintf("The host did not start a shell within %s.", loginPatience*a.timeout),
			Remedy:  "Look for a login profile or a sudo rule that waits for input. A slow host needs a larger ansible_ssh_timeout."}
		if x.sent {
			e.Kind = Lost // it may yet start, and find the script waiting
		}
		return e
	case !errors.Is(err, errNotStarted):
		return err
	case x.sent && (complaint == "" || bytes.Contains(noise, x.frame.marker("err"))):
		return lostError(nil)
	case s.words != nil:
		return s.refusal(a.user, complaint)
	}
	return &Error{Kind: Config, Summary: fmt.Sprintf("The server accepts the login as %s but runs no shell for it.", a.user),
		Evidence: complaint, Remedy: "Log in as another user with -u, or check the account's shell and any forced command."}
}
