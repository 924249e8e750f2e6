package remote

import (
	"fmt"
	"slices"
	"strings"
)

// notYet recognises pam_nologin, which turns away the right credentials while a host boots or shuts down.
func (l *login) notYet() error {
	if text := tail(l.banner); strings.Contains(text, "System is booting up") || strings.Contains(text, "System is going down") {
		return &Error{Kind: Unreachable, Summary: "The host is starting or shutting down, and allows no login for now.", Evidence: text, Remedy: "Try again shortly."}
	}
	return nil
}

func (l *login) failure(cutOff bool) error {
	if err := l.notYet(); err != nil {
		return err
	}
	if l.heldBack != nil {
		return l.heldBack
	}
	evidence := []string{"the server accepts: " + strings.Join(l.allowed, ", ")}
	for _, id := range l.offered {
		evidence = append(evidence, "offered "+id.name)
	}
	e := &Error{Kind: Auth, Evidence: strings.Join(append(evidence, l.evidence...), "\n"),
		Summary: fmt.Sprintf("The server refused the login as %s.", l.target.user),
		Remedy:  "Name the user with -u and the key with --private-key, or load the key with ssh-add."}
	givePassword := "-k/--ask-pass, --connection-password-file or ansible_password"
	if l.target.bastion {
		givePassword = "nodelift on a terminal, which asks for the bastion's own"
	}
	switch {
	case l.sentSecret:
		e.Summary = fmt.Sprintf("The server refused the password of %s.", l.target.user)
		e.Remedy = "Run again with the right one (" + givePassword + "). It is not tried twice, to keep the account from being locked."
		if l.obstacle != nil {
			e.Evidence += "\n" + l.obstacle.Summary
		}
		l.link.refused = e
		l.conclude(refused)
	case l.obstacle != nil:
		e.Summary, e.Remedy = l.obstacle.Summary, l.obstacle.Remedy
	case cutOff:
		e.Summary = fmt.Sprintf("The server hung up after %d keys were tried for %s.", len(l.offered), l.target.user)
		e.Remedy = "Name the right key with --private-key: it is offered first."
	case l.keyChanged.Load():
		e.Remedy += " No password is sent while the host key differs from the one in known_hosts."
	case l.tried["password"] || l.tried["keyboard-interactive"]:
		e.Remedy += " For a password, use " + givePassword + "."
	}
	if !l.sentSecret && slices.ContainsFunc(l.offered, func(id identity) bool { return isRSA(id.public) }) {
		e.Remedy += " If the RSA key is the right one, the server may take only SHA-1 signatures: pass --ssh-common-args '-o PubkeyAcceptedAlgorithms=ssh-rsa'."
	}
	return e
}
