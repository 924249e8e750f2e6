package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const (
	demoJob  = `"$NODELIFT" demo --nodes 1`
	upgraded = "Upgraded "
)

var statusLine = regexp.MustCompile(`status=(\d+)\.`)

// inShell types a line into an interactive job-control shell, and returns the status of its last
// command. Both a foreground job and wait give 128 plus the signal if the job is stopped.
func inShell(t *testing.T, dir, line string) (term *terminal, status int) {
	t.Helper()
	shell := exec.Command("sh", "-i", "-m")
	if bash, err := exec.LookPath("bash"); err == nil {
		shell = exec.Command(bash, "--norc", "--noprofile", "--noediting", "-i")
	}
	shell.Dir, shell.Env = dir, []string{"NODELIFT=" + binary, "PS1=prompt> ", "PROMPT_COMMAND=", "HISTFILE="}
	term = onTerminal(t, shell)
	term.shows("prompt>")
	term.typeKeys(line + `; echo "status=$?."` + "\n")
	screen := term.until("the job's status", statusLine.MatchString)
	status, _ = strconv.Atoi(statusLine.FindStringSubmatch(screen)[1])
	return term, status
}

func TestTheShellReportsAStoppedJob(t *testing.T) {
	t.Parallel()
	if term, status := inShell(t, t.TempDir(), `stty raw & wait $!`); status != 128+int(syscall.SIGTTOU) {
		t.Errorf("status %d, so the other tests would miss a stopped job:\n%s", status, term.screen())
	}
}

func TestAnUpgradeFinishesHoweverItIsStarted(t *testing.T) {
	t.Parallel()
	// The upgrades mostly wait, so they all run at once instead of one to a core.
	var upgrades sync.WaitGroup
	defer upgrades.Wait()
	for _, c := range []struct {
		name, needs, line string
		log               string // where the output goes, if not to the terminal
	}{
		{name: "background with a log", line: demoJob + ` > log & wait $!`, log: "log"},
		{name: "background", line: `stty -tostop; ` + demoJob + ` & wait $!`},
		{name: "background under tostop", line: `stty tostop; ` + demoJob + ` & wait $!`},
		{name: "nohup", needs: "nohup", line: `nohup ` + demoJob + ` & wait $!`, log: "nohup.out"},
		{name: "setsid", needs: "setsid", line: `setsid -w ` + demoJob},
		{name: "closed stdin", line: demoJob + ` <&-`},
		{name: "pipe", line: `{ ` + demoJob + `; echo $? > code; } | cat > log && (exit "$(cat code)")`, log: "log"},
	} {
		upgrade := func(t *testing.T) {
			if _, err := exec.LookPath(c.needs); c.needs != "" && err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			term, status := inShell(t, dir, c.line)
			var log []byte
			if c.log != "" {
				log, _ = os.ReadFile(filepath.Join(dir, c.log)) // a missing log lacks the recap
			} else {
				log = []byte(term.output())
			}
			if status != 0 || !strings.Contains(string(log), upgraded) {
				t.Fatalf("status %d, or no recap:\n%s\n%s", status, log, term.screen())
			}
			if all := string(log) + term.output(); strings.Contains(all, "\x1b") {
				t.Errorf("escape codes in the output: %q", all)
			}
		}
		upgrades.Go(func() { t.Run(c.name, upgrade) })
	}
}

// query matches what a terminal would have to answer: its colours, attributes, status or modes.
var query = regexp.MustCompile(`\x1b\]\d+;\?|\x1b\[[>=]?0?c|\x1b\[\??\d+n|\$p`)

func TestAnUpgradeFinishesOnATerminalThatNeverAnswers(t *testing.T) {
	t.Parallel()
	term, status := inShell(t, t.TempDir(), `before=$(stty -g); `+demoJob+` --yes && test "$(stty -g)" = "$before"`)
	if status != 0 {
		t.Fatalf("status %d, or the terminal's modes were not restored:\n%s", status, term.screen())
	}
	term.shows(upgraded)
	if !strings.Contains(term.output(), "[Run]") {
		t.Error("the UI did not open")
	}
	if asked := query.FindString(term.output()); asked != "" {
		t.Errorf("the terminal was asked %q", asked)
	}
}

// What was never asked cannot be waited for, so this needs no stopwatch.
func TestVersionAsksTheTerminalNothing(t *testing.T) {
	t.Parallel()
	term := onTerminal(t, exec.Command(binary, "--version"))
	term.exits(0)
	if output := term.output(); !strings.HasPrefix(output, "nodelift ") || strings.Contains(output, "\x1b") {
		t.Errorf("output %q", output)
	}
}

func TestTheUIStaysClosedWhenAskedOrImplied(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{`CI=true "$NODELIFT"`, `TERM=dumb "$NODELIFT"`, `"$NODELIFT" --headless`} {
		t.Run(prefix, func(t *testing.T) {
			t.Parallel()
			// The impossible target ends the run after preflight; the UI would wait for a key.
			term, status := inShell(t, t.TempDir(), prefix+` demo --nodes 1 --to 3.7`)
			if status != 3 || strings.Contains(term.output(), "\x1b") {
				t.Errorf("status %d: %q", status, term.output())
			}
		})
	}
}
