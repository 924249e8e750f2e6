package remote

import (
	"errors"
	"fmt"
	"strings"
)

// Kind says what went wrong, and so whether trying again can help.
type Kind string

// The kinds of failure. With Lost and TooLarge the script may have run; with the others, Closed
// aside, it did not.
const (
	Unreachable Kind = "unreachable"
	HostKey     Kind = "host-key"
	Auth        Kind = "auth"
	Privilege   Kind = "privilege"
	Config      Kind = "config"
	Lost        Kind = "lost"      // the link broke after the script was sent: the outcome is unknown
	TooLarge    Kind = "too-large" // the script printed more than MaxOutput
	Closed      Kind = "closed"    // the pool was closed
)

// Error is every failure of Run and Dial other than their context's.
// Evidence may quote the host, so a terminal must strip its control codes.
type Error struct {
	Kind     Kind
	Summary  string // one sentence, without the host's inventory name
	Evidence string
	Remedy   string
	Err      error
}

func (e *Error) Error() string { return e.Summary }
func (e *Error) Unwrap() error { return e.Err }

// Retryable reports whether the host may answer later. After Lost, inspect it before repeating a change.
func Retryable(err error) bool { return isKind(err, Unreachable) || isKind(err, Lost) }

func isKind(err error, kind Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

func configError(remedy, format string, args ...any) *Error {
	return &Error{Kind: Config, Summary: fmt.Sprintf(format, args...), Remedy: remedy}
}

// tail is the end of a program's output, short enough to quote.
func tail(output []byte) string {
	const keep = 1000
	text := string(output[max(0, len(output)-keep):])
	return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(text, "\r", ""), ""))
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// lastWords keeps the end of what is written to it.
type lastWords []byte

func (w *lastWords) Write(data []byte) (int, error) {
	*w = append((*w)[max(0, len(*w)-4096):], data...)
	return len(data), nil
}
