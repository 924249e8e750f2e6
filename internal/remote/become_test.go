package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

// sudoStandIn gains no privilege. It takes sudo's flags, gives its messages and logs each password it reads.
const sudoStandIn = `#!/bin/sh
while test "$1" != /bin/sh; do
	case $1 in -n) never=1;; -p) shift; prompt=$(echo "$1" | sed 's/%%/%/');; -u) shift; export BECAME="$1";; esac
	shift
done
test "$LC_ALL" = C || { echo "sudo: désolé" >&2; exit 1; }
case $RULES in *deny*) echo "ops is not in the sudoers file." >&2; exit 1;; esac
case $RULES in *tty*) test -t 0 || { echo "sudo: sorry, you must have a tty to run sudo" >&2; exit 1; };; esac
case $RULES in *password*)
	test "$never" && { echo "sudo: a password is required" >&2; exit 1; }
	while :; do
		printf %s "$prompt" >&2
		read -r given || exit 1
		echo "$given" >>"$HOME/tries"
		test "$given" = "open sesame" && break
		echo "Sorry, try again." >&2
	done
esac
exec "$@"
`

func withSudo(t *testing.T, rules string) (*server, inventory.Connection) {
	isolate(t)
	t.Setenv("PATH", filepath.Dir(write(t, t.TempDir()+"/sudo", sudoStandIn, 0o755))+":"+os.Getenv("PATH"))
	t.Setenv("RULES", rules)
	s := newServer(t, func(s *server) { s.profile = "echo banner" })
	return s, loopback(s.port, "ops", s.keyFile)
}

func TestSudoRules(t *testing.T) {
	for _, rules := range []string{"", "tty", "password", "tty,password"} {
		t.Run(rules, func(t *testing.T) {
			s, settings := withSudo(t, rules)
			settings.BecomePassword, settings.BecomeFlags = "open sesame", []string{"-HSn"}
			h := headless(t, settings)
			wantExactStreams(t, h)
			before := s.sessions.Load()
			wantOutput(t, h, "echo $BECAME", "root\n")
			wantCount(t, "sessions for a later Run", s.sessions.Load()-before, 1)
			if strings.Contains(strings.Join(s.commands, ""), "sesame") {
				t.Error("the password was passed as an argument")
			}
		})
	}
}

func TestLocalSudoOnATerminal(t *testing.T) {
	withSudo(t, "tty,password")
	wantExactStreams(t, headless(t, inventory.Connection{Local: true, Become: true, BecomeUser: "someone-else", BecomePassword: "open sesame"}))
}

func TestBecomeUserCountsOnlyWithBecome(t *testing.T) {
	_, settings := withSudo(t, "")
	settings.BecomeUser = "admin"
	wantOutput(t, headless(t, settings), "echo $BECAME", "root\n")
	settings.Become = true
	wantOutput(t, headless(t, settings), "echo $BECAME", "admin\n")
}

func TestAsLoginSkipsSudoAndKeepsTheEnvironment(t *testing.T) {
	s, settings := withSudo(t, "")
	t.Setenv("LC_ALL", "C.UTF-8")
	t.Setenv("SSH_AUTH_SOCK", "/agent")
	const script = `echo "$BECAME,$LC_ALL,$SSH_AUTH_SOCK"`
	h := headless(t, settings)
	wantOutput(t, h.AsLogin(), script, ",C.UTF-8,/agent\n")
	wantOutput(t, h, script, "root,C,/agent\n")
	wantCount(t, "logins", s.logins.Load(), 1)
	wantOutput(t, headless(t, inventory.Connection{Local: true, Become: true, BecomeUser: "someone-else"}).AsLogin(), script, ",C.UTF-8,/agent\n")
}

func TestSudoPasswordIsAskedForOnce(t *testing.T) {
	_, settings := withSudo(t, "password")
	o := &operator{secrets: []string{"open sesame"}}
	eachHost(newPool(t, Options{Prompter: o}), settings, 5, func(h *Host) { wantLogin(t, h) })
	wantCount(t, "questions", len(o.asked), 1)
}

func TestMissingSudoPasswordNamesTheFlag(t *testing.T) {
	_, settings := withSudo(t, "password")
	wantFailure(t, headless(t, settings), Privilege, "--ask-become-pass", "--become-password-file")
	p := newPool(t, Options{Prompter: &operator{secrets: []string{"open sesame"}}})
	p.StopPrompting()
	wantFailure(t, p.Host(settings), Privilege, "--ask-become-pass")
}

func TestWrongSudoPasswordIsTriedOnce(t *testing.T) {
	_, settings := withSudo(t, "password")
	settings.BecomePassword = "guess"
	h := headless(t, settings)
	concurrently(5, func() { wantFailure(t, h, Privilege, "refused the password") })
	if tries := string(must(os.ReadFile(sshconfig.ExpandHome("~/tries")))); tries != "guess\n" {
		t.Errorf("sudo was given %q", tries)
	}
}

func TestMistypedSudoPasswordIsNotSentToEveryHost(t *testing.T) {
	_, settings := withSudo(t, "password")
	settings.BecomePassword = "guess"
	eachHost(newPool(t, Options{}), settings, 6, func(h *Host) { wantFailure(t, h, Privilege, "refused the password") })
	wantCount(t, "tries", strings.Count(string(must(os.ReadFile(sshconfig.ExpandHome("~/tries")))), "guess"), 2)
}

func TestPrivilegeRefusals(t *testing.T) {
	_, settings := withSudo(t, "deny")
	wantFailure(t, headless(t, settings), Privilege, "not in the sudoers file")
	settings.BecomeExe = "no-such-sudo"
	wantFailure(t, headless(t, settings), Privilege, "no-such-sudo")
	settings.BecomeMethod = "pbrun"
	wantFailure(t, headless(t, settings), Config, "pbrun")
}
