package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// login chooses what to try next during authentication, and can say afterwards why nothing worked.
type login struct {
	*handshake
	target       *target
	agentSigners func() []ssh.Signer

	sources  []func() []identity // not consulted until the identities before them have failed
	queue    []identity
	deferred []*keyFile
	offered  []identity
	allowed  []string
	tried    map[string]bool

	usedAgent    bool
	sentSecret   bool // in the step of the login that is under way
	sentPassword bool
	steps        int           // completed, where the server wants several methods
	report       func(verdict) // ends this login's trial of the password
	heldBack     error
	obstacle     *Error
	evidence     []string
	banner       lastWords
}

func newLogin(h *handshake) *login {
	l := &login{handshake: h, target: h.link.target, tried: map[string]bool{}}
	l.agentSigners = sync.OnceValue(l.listAgent)
	l.sources = []func() []identity{l.namedIdentities, l.otherIdentities, l.spareIdentities, l.deferredIdentities}
	return l
}

func (l *login) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if l.wire.broken.Load() {
		return nil, io.EOF
	}
	if steps := len(state.PartialSuccessMethods); steps > l.steps {
		l.conclude(accepted)
		l.steps, l.sentSecret, l.sentPassword = steps, false, false
	}
	l.allowed = state.AllowedMethods
	o := l.target.options
	for method := range strings.SplitSeq(cmp.Or(o.Get("preferredauthentications"), "publickey,keyboard-interactive,password"), ",") {
		if !slices.Contains(l.allowed, method) || l.tried[method] {
			continue
		}
		// One wrong password is enough: a second method would send it again.
		secrets := !l.sentSecret && !l.keyChanged.Load()
		switch {
		case method == "publickey" && o.Enabled("pubkeyauthentication", true):
			if id, ok := l.nextIdentity(); ok {
				return ssh.PublicKeys(id), nil
			}
		case method == "keyboard-interactive" && secrets && o.Enabled("kbdinteractiveauthentication", true):
			l.tried[method] = true
			return ssh.KeyboardInteractive(l.answer), nil
		case method == "password" && secrets && o.Enabled("passwordauthentication", true):
			l.tried[method] = true
			if password, err := l.password(); err == nil {
				return ssh.Password(password), nil
			}
		}
	}
	if l.wire.broken.Load() {
		return nil, io.EOF
	}
	return nil, l.failure(false)
}

func (l *login) nextIdentity() (identity, bool) {
	for len(l.queue) > 0 || len(l.sources) > 0 {
		if len(l.queue) == 0 {
			l.queue, l.sources = l.sources[0](), l.sources[1:]
			continue
		}
		id := l.queue[0]
		l.queue = l.queue[1:]
		if id.algorithms = l.target.signatureAlgorithms(id.public); len(id.algorithms) == 0 {
			l.evidence = append(l.evidence, "PubkeyAcceptedAlgorithms rules out "+id.name)
		} else if !slices.ContainsFunc(l.offered, func(old identity) bool { return sameKey(old.public, id.public) }) {
			l.offered = append(l.offered, id)
			return id, true
		}
	}
	return identity{}, false
}

func (l *login) password() (password string, err error) {
	if password = l.target.password; password == "" {
		password, err = l.ask("SSH password for " + l.account())
	}
	if err == nil && l.report == nil {
		resume := l.pause()
		l.report, err = l.link.pool.tryPassword(l.ctx, Auth, l.target.user, password, l.target.endpoint())
		if resume(); errors.Is(err, errWrongPassword) {
			l.heldBack = err
		}
	}
	if err == nil && l.wire.broken.Load() {
		err = io.EOF
	}
	if err == nil {
		l.sentSecret, l.sentPassword = true, true
	}
	return password, err
}

// account names whose secret is wanted. The nodes share theirs; a bastion has its own.
func (l *login) account() string {
	if l.target.bastion {
		return l.target.user + " on the bastion " + l.target.alias
	}
	return l.target.user
}

func (l *login) ask(prompt string) (string, error) {
	defer l.pause()()
	return l.prompts().secret(l.ctx, prompt)
}

// answer replies to keyboard-interactive questions, which are mostly PAM asking for the password.
func (l *login) answer(_, instruction string, questions []string, _ []bool) ([]string, error) {
	_, _ = l.banner.Write([]byte(instruction))
	answers := make([]string, len(questions))
	for i, question := range questions {
		question = strings.TrimRight(question, ": ")
		lower := strings.ToLower(question)
		var err error
		switch isPassword := strings.Contains(lower, "password") && !strings.Contains(lower, "one-time"); {
		case isPassword && l.sentPassword:
			l.note("The server asked for a password a second time, so it may have expired.", "Log in once with ssh.")
			err = errors.New("asked twice")
		case isPassword:
			answers[i], err = l.password()
		default:
			if answers[i], err = l.ask(fmt.Sprintf("%s (%s)", question, l.account())); err != nil {
				l.note(fmt.Sprintf("The server asks %q, and there is no answer.", question), "Run nodelift on a terminal, or use a key with --private-key.")
			}
			l.sentSecret = l.sentSecret || err == nil
		}
		if err != nil {
			l.evidence = append(l.evidence, "the server asked: "+question)
			return nil, err
		}
	}
	return answers, nil
}

// note records why something could not be tried. The first such obstacle explains a failed login.
func (l *login) note(summary, remedy string) {
	if l.obstacle == nil {
		l.obstacle = &Error{Summary: summary, Remedy: remedy}
	}
}

func (l *login) conclude(v verdict) {
	if l.report != nil {
		l.report(v)
		l.report = nil
	}
}

func (l *login) succeeded() {
	l.conclude(accepted)
	if l.usedAgent && l.link.pool.prompts.prompter == nil && l.target.agentIsForwarded() {
		l.link.warn("The login depends on a forwarded SSH agent: once you log out, this run cannot reconnect. Use --private-key, or an agent on this machine.")
	}
}
