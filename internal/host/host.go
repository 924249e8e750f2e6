// Package host holds the plain shell commands that nodelift runs on a host: reading and replacing files,
// asking systemd, and long commands that outlive the connection. Deciding happens elsewhere, in Go.
package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"nodelift/internal/event"
	"nodelift/internal/remote"
	"nodelift/internal/wait"
)

// StateDir is where nodelift keeps its records, backups and command output on each host.
const StateDir = "/var/lib/nodelift"

// MakeStateDir is the script that creates it, and keeps it from other users, as backups hold credentials.
const MakeStateDir = "mkdir -p -m 700 " + StateDir + "\n"

// Connection runs scripts as root on a host, and opens TCP connections from it.
type Connection interface {
	Run(ctx context.Context, script string) (remote.Result, error)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
}

// Host is one machine.
type Host struct{ Connection }

// Quote makes each word one shell word.
func Quote(words ...string) string { return shellescape.QuoteCommand(words) }

// ExitError is a command that ran and failed.
type ExitError struct {
	Code   int
	Output string
}

func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", e.Code, e.Output), ": ")
}

// Failed reports whether err is a command that ran to its end and failed, as opposed to one whose fate is unknown.
func Failed(err error) bool {
	_, failed := errors.AsType[*ExitError](err)
	return failed
}

// Output runs a script that stops at its first failing command, and returns what it printed.
func (h Host) Output(ctx context.Context, script string) (string, error) {
	result, err := h.Run(ctx, "set -e\n"+script)
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", &ExitError{Code: result.ExitCode, Output: LastLines(string(result.Stderr), 10)}
	}
	return string(result.Stdout), nil
}

// Do is Output for scripts whose output does not matter.
func (h Host) Do(ctx context.Context, script string) error {
	_, err := h.Output(ctx, script)
	return err
}

// Change is Output for a short script that changes the host and holds no credentials. It goes on the run's record.
func (h Host) Change(ctx context.Context, report wait.Reporter, script string) (string, error) {
	output, err := h.Output(ctx, script)
	if exit, failed := errors.AsType[*ExitError](err); failed {
		report.Ran(event.Command{Script: script, Output: exit.Output, ExitCode: exit.Code})
	} else if err == nil {
		report.Ran(event.Command{Script: script, Output: output})
	}
	return output, err
}

// LastLines returns up to n of the last lines that are not blank.
func LastLines(text string, n int) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Refused reports whether a command failed by itself, and not by a signal such as a shutdown sends.
func Refused(err error) bool {
	exit, ok := errors.AsType[*ExitError](err)
	return ok && exit.Code < 128
}
