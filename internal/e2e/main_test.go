package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more run at once than there are cores. The command line still wins.
	_ = flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0)))
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "nodelift-e2e-")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "bin", "nodelift")
	if output, err := exec.Command("go", "build", "-o", binary, "nodelift/cmd/nodelift").CombinedOutput(); err != nil {
		return 1, fmt.Errorf("%w\n%s", err, output)
	}
	// The developer's own journals, agent and Ansible settings stay out of it.
	config := filepath.Join(dir, "ansible.cfg")
	err = errors.Join(os.WriteFile(config, nil, 0o600), os.Setenv("ANSIBLE_CONFIG", config), os.Setenv("XDG_STATE_HOME", dir), os.Unsetenv("SSH_AUTH_SOCK"))
	if err != nil {
		return 1, err
	}
	return m.Run(), nil
}

// ran is a finished run of the program.
type ran struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

func nodelift(t *testing.T, args ...string) ran {
	t.Helper()
	return finish(t, exec.CommandContext(t.Context(), binary, args...))
}

func finish(t *testing.T, cmd *exec.Cmd) ran {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ran{t, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// cue is something to do at the first event that matches.
type cue struct {
	matches func(event.Event) bool
	act     func(*os.Process)
}

// watch runs a command that prints JSON events, acting on each cue in turn. All of them must come.
func watch(t *testing.T, cmd *exec.Cmd, cues ...cue) ran {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(pipe)
	for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
		stdout.Write(line)
		var e event.Event
		if json.Unmarshal(line, &e) == nil && len(cues) > 0 && cues[0].matches(e) {
			cues[0].act(cmd.Process)
			cues = cues[1:]
		}
	}
	if _ = cmd.Wait(); len(cues) > 0 {
		t.Fatalf("%d awaited events never came:\n%s%s", len(cues), digest(stdout.String()), &stderr)
	}
	return ran{t, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// digest shortens JSON output to what explains a failure.
func digest(stdout string) string {
	var lines strings.Builder
	for stream := json.NewDecoder(strings.NewReader(stdout)); stream.More(); {
		var e event.Event
		if stream.Decode(&e) != nil {
			return stdout
		}
		if e.Type != event.HostChecked && e.Type != event.StepWaiting {
			fmt.Fprintln(&lines, e.Time.Format("04:05.0"), e.Type, e.Host, e.Step, e.Message)
			for _, f := range slices.DeleteFunc(e.Findings, func(f finding.Finding) bool { return f.Severity == finding.OK }) {
				fmt.Fprintln(&lines, " ", f.Severity, f.Check, f.Host, f.Summary, "|", f.Evidence)
			}
		}
	}
	return lines.String()
}

func (r ran) exits(code int) ran {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("exit code %d, want %d\n%s%s", r.code, code, digest(r.stdout), r.stderr)
	}
	return r
}

func (r ran) says(texts ...string) ran {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.t.Errorf("the output lacks %q:\n%s%s", text, digest(r.stdout), r.stderr)
		}
	}
	return r
}

// events reads the output of upgrade or roll with -o json.
func (r ran) events() (events []event.Event) {
	r.t.Helper()
	for line := range strings.Lines(r.stdout) {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			r.t.Fatalf("%v in %q", err, line)
		}
		events = append(events, e)
	}
	return events
}

// eventsOf picks the events of one type, on one host unless host is empty.
func (r ran) eventsOf(kind event.Type, host string) []event.Event {
	r.t.Helper()
	return slices.DeleteFunc(r.events(), func(e event.Event) bool { return e.Type != kind || (host != "" && e.Host != host) })
}

// stepsStarted lists the steps that began on a host, or on any if host is empty.
func (r ran) stepsStarted(host string) (steps []string) {
	r.t.Helper()
	for _, e := range r.eventsOf(event.StepStarted, host) {
		steps = append(steps, e.Step)
	}
	return steps
}

// findings reads the output of check with -o json.
func (r ran) findings() []finding.Finding {
	r.t.Helper()
	var report struct{ Findings []finding.Finding }
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		r.t.Fatalf("%v in %q", err, r.stdout)
	}
	return report.Findings
}

// worst returns a check's worst finding on a host.
func (r ran) worst(check, host string) finding.Finding {
	r.t.Helper()
	for _, f := range finding.WorstFirst(r.findings()) {
		if f.Check == check && f.Host == host {
			return f
		}
	}
	r.t.Fatalf("no %s finding on %q:\n%s", check, host, digest(r.stdout))
	return finding.Finding{}
}

// finds demands a finding of that severity whose summary, evidence and remedy have the texts between them.
func (r ran) finds(severity finding.Severity, check, host string, texts ...string) ran {
	r.t.Helper()
	if !slices.ContainsFunc(r.findings(), func(f finding.Finding) bool {
		whole := f.Summary + "\n" + f.Evidence + "\n" + f.Remedy
		return f.Severity == severity && f.Check == check && f.Host == host &&
			!slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(whole, text) })
	}) {
		r.t.Errorf("no %s %s finding on %q with %q; the worst is %+v", severity, check, host, texts, r.worst(check, host))
	}
	return r
}

// fails demands that exactly that step failed, with the texts in its message.
func (r ran) fails(step, host string, texts ...string) ran {
	r.t.Helper()
	failures := r.exits(1).eventsOf(event.StepFailed, "")
	if len(failures) != 1 || failures[0].Step != step || failures[0].Host != host ||
		slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(failures[0].Message, text) }) {
		r.t.Fatalf("want %s to fail on %s with %q:\n%s", step, host, texts, digest(r.stdout))
	}
	return r
}
