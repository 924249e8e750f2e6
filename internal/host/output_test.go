package host

import (
	"os"
	"strings"
	"testing"
	"time"

	"nodelift/internal/event"
)

func TestAGrowingLogIsReadOnceAndInWholeLines(t *testing.T) {
	h, dir := local(t)
	var cursor outputCursor
	log, written := dir+"/it's a log", ""
	for i, c := range []struct{ printed, want string }{
		{"", ""},
		{"one\ntwo\nthe password is hun", "one\ntwo\n"},
		{"", ""},
		{"ter2\r\n10%\r20%\r30", "the password is hunter2\n10%\n20%\n"},
		{"%\n" + strings.Repeat("x", 3*mostPerPoll), ""},
		{"the end of a long line\nnext\n", "[…]\nnext\n"},
		{strings.Repeat("123456\n", mostPerPoll), "[…]\n" + strings.Repeat("123456\n", mostPerPoll/7)},
		{"last\n", "last\n"},
	} {
		if written += c.printed; written != "" {
			must(t, os.WriteFile(log, []byte(written), 0o600))
		}
		answers, err := h.Ask(t.Context(), Probes{"news": cursor.probe(log)})
		must(t, err)
		if got := cursor.take(answers["news"].Text); got != c.want {
			t.Errorf("read %d gives %.80q, want %.80q", i, got, c.want)
		}
	}
}

type recorder struct {
	silent
	commands []event.Command
}

func (r *recorder) Ran(command event.Command) { r.commands = append(r.commands, command) }

func TestTheRecordOfACommandWithHugeLinesIsBounded(t *testing.T) {
	h, dir := local(t)
	var r recorder
	must(t, h.Detach(t.Context(), &r, Command{Name: "wide", StateDir: dir, Timeout: time.Minute, Script: `head -c 1000000 /dev/zero | tr '\0' x; printf '\nlast\n'`}))
	if ended := r.commands[len(r.commands)-1]; ended.Running || ended.Output != "[…]\nlast\n" {
		t.Errorf("%.80q", ended.Output)
	}
}
