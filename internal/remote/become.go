package remote

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nodelift/inventory"
)

const giveBecomePassword = "-K/--ask-become-pass, --become-password-file or ansible_become_password"

// sudo is how a host gains privilege. The zero value is for a login that has it already.
type sudo struct {
	words    []string // the program and the operator's flags
	user     string
	password string
	terminal bool // sudoers has requiretty
}

// sudoFor uses sudo whether or not the inventory sets ansible_become: nothing here works without
// privilege, and many operators give Ansible -b on its command line.
func sudoFor(c inventory.Connection, loginUser string) (sudo, error) {
	s := sudo{user: "root", password: c.BecomePassword}
	if c.Become {
		s.user = cmp.Or(c.BecomeUser, s.user)
	}
	if s.user == loginUser {
		return sudo{}, nil
	}
	method := cmp.Or(c.BecomeMethod, "sudo")
	if method != "sudo" {
		return s, configError("Set ansible_become_method=sudo, or log in as root with -u root.", "The become method %q is not supported.", method)
	}
	s.words = strings.Fields(cmp.Or(strings.TrimSpace(c.BecomeExe), "sudo"))
	if strings.Contains(s.words[0], "=") { // env would take it for a variable and run the next word
		return s, configError("Correct ansible_become_exe.", "The become program %q is not a program.", c.BecomeExe)
	}
	if c.BecomeFlags == nil {
		s.words = append(s.words, "-H")
	}
	for _, flag := range c.BecomeFlags {
		// -S and -n are added as needed.
		if bundledFlags.MatchString(flag) {
			flag = strings.NewReplacer("S", "", "n", "").Replace(flag)
		}
		if flag != "-" && flag != "--non-interactive" {
			s.words = append(s.words, flag)
		}
	}
	for _, word := range append(slices.Clone(s.words), s.user) {
		// No quoting carries a line break through every login shell.
		if strings.ContainsFunc(word, unicode.IsControl) || !utf8.ValidString(word) {
			return s, configError("Correct the ansible_become variables.", "The become setting %q has control characters.", word)
		}
	}
	return s, nil
}

var (
	bundledFlags = regexp.MustCompile(`^-[EHPSikns]+$`)
	plainWord    = regexp.MustCompile(`^[\w./-]+$`)
)

// command puts sudo, speaking English, in front of the wrapper.
func (s sudo) command(f frame) string {
	if s.words == nil {
		return f.command()
	}
	asking := []string{"-n"}
	if s.password != "" {
		// sudo prints %% as %, so the prompt differs from any echo of this command.
		asking = []string{"-p", f.nonce + "%%password"}
	}
	words := slices.Concat(s.words, []string{"-S"}, asking, []string{"-u", s.user})
	for i, word := range words {
		words[i] = quoteForAnyShell(word)
	}
	return "env LC_ALL=C " + strings.Join(words, " ") + " " + f.command()
}

func (f frame) promptMarker() []byte { return []byte(f.nonce + "%password") }

// quoteForAnyShell steps outside the quotes for the characters that csh or fish act on inside them.
func quoteForAnyShell(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`).Replace(word) + "'"
}

func wantsTerminal(complaint string) bool { return strings.Contains(complaint, "must have a tty") }

func wantsPassword(complaint string) bool {
	return strings.Contains(complaint, "password is required") || strings.Contains(complaint, "authentication is required")
}

func (s sudo) refusal(loginUser, complaint string) error {
	e := &Error{Kind: Privilege, Evidence: complaint,
		Summary: fmt.Sprintf("%s cannot run commands as %s with %s.", loginUser, s.user, s.words[0]),
		Remedy:  fmt.Sprintf("Install sudo and let %s run /bin/sh in sudoers, or log in as another user with -u.", loginUser)}
	if wantsPassword(complaint) {
		e.Summary = fmt.Sprintf("sudo needs the password of %s.", loginUser)
		e.Remedy = "Give it with " + giveBecomePassword + "."
	}
	return e
}

func wrongBecomePassword(loginUser string) error {
	return &Error{Kind: Privilege, Err: errWrongPassword, Summary: fmt.Sprintf("sudo refused the password of %s.", loginUser),
		Remedy: "Run again with the right one (" + giveBecomePassword + "). It is not tried twice, to keep the account from being locked."}
}
