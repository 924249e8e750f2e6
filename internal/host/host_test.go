package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/remote"
)

// sandbox is this machine's own sh, with the state directory moved into a temporary one.
type sandbox struct {
	Connection
	dir string
}

func (s sandbox) Run(ctx context.Context, script string) (remote.Result, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", strings.ReplaceAll(script, StateDir, s.dir+"/state"))
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	return remote.Result{Stdout: []byte(stdout.String()), Stderr: []byte(stderr.String()), ExitCode: cmd.ProcessState.ExitCode()}, ctx.Err()
}

func local(t *testing.T) (Host, string) {
	t.Helper()
	for _, program := range []string{"flock", "setsid", "sha256sum"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("these commands are for Linux hosts, and this machine has no", program)
		}
	}
	dir := t.TempDir()
	return Host{sandbox{dir: dir}}, dir
}

type silent struct{}

func (silent) Waiting(event.Wait, string) {}
func (silent) Ran(event.Command)          {}
func (silent) Note(string)                {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, file, want string) {
	t.Helper()
	if got, err := os.ReadFile(file); string(got) != want {
		t.Errorf("%s holds %q, want %q (%v)", file, got, want, err)
	}
}

func TestEditFileKeepsModeLinkAndTheFirstVersion(t *testing.T) {
	h, dir := local(t)
	target, link := filepath.Join(dir, "it's a $(file)"), filepath.Join(dir, "link")
	must(t, errors.Join(os.WriteFile(target, []byte("first"), 0o640), os.Symlink(target, link)))
	const awkward = "END_OF_DATA\n`reboot` $HOME \x00\xff\r\n"
	for _, content := range []string{"second", awkward} {
		must(t, h.EditFile(t.Context(), dir+"/backup", Write(link, 0o600, content)))
	}
	holds(t, target, awkward)
	holds(t, filepath.Join(dir, "backup", link), "first")
	if info, err := os.Lstat(target); err != nil || info.Mode() != 0o640 {
		t.Errorf("the file is now %v, %v", info.Mode(), err)
	}
}

func TestEditFileLeavesAloneWhatItCannotVouchFor(t *testing.T) {
	h, dir := local(t)
	file := filepath.Join(dir, "file")
	racing := Edit{Path: file, Change: func(string) (string, error) { return "ours", os.WriteFile(file, []byte("theirs"), 0o600) }}
	if err := h.EditFile(t.Context(), dir+"/backup", racing); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	must(t, os.WriteFile(file, []byte("first"), 0o600))
	if err := h.EditFile(t.Context(), dir+"/backup", racing); !errors.Is(err, ErrChanged) {
		t.Errorf("a file that changes meanwhile gives %v", err)
	}
	holds(t, file, "theirs")
}

func TestAskKeepsAnswersApart(t *testing.T) {
	h, _ := local(t)
	answers, err := h.Ask(t.Context(), Probes{"bare": "printf 'no newline'", "fails": "echo out; echo err >&2; false", "empty": "true"})
	if err != nil || answers["bare"] != (Answer{"no newline", true}) || answers["fails"] != (Answer{"out\n", false}) || answers["empty"] != (Answer{"", true}) {
		t.Error(answers, err)
	}
}

func TestADetachedCommandOutlivesItsCallerAndIsTakenUpNotRepeated(t *testing.T) {
	h, dir := local(t)
	command := Command{Name: "long", Key: "key", StateDir: dir + "/own state", Timeout: time.Minute,
		Script: "cd " + Quote(dir) + "; echo ran >>runs; until [ -e go ]; do sleep 0.02; done"}
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		defer leave()
		for _, err := os.Stat(dir + "/runs"); err != nil && t.Context().Err() == nil; _, err = os.Stat(dir + "/runs") {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	if err := h.Detach(ctx, silent{}, command); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = os.WriteFile(dir+"/go", nil, 0o600) })
	must(t, h.Detach(t.Context(), silent{}, command)) // still going
	must(t, h.Detach(t.Context(), silent{}, command)) // ended well
	holds(t, dir+"/runs", "ran\n")
}

func TestADetachedCommandThatFailsOrIsKilledSaysSoAndRunsAgain(t *testing.T) {
	h, dir := local(t)
	for ending, want := range map[string]string{"echo no space left; exit 3": "exit status 3\nno space left", "kill -9 0": "killed before it ended"} {
		must(t, os.RemoveAll(dir+"/runs"))
		for range 2 {
			err := h.Detach(t.Context(), silent{}, Command{Name: "bad", Key: "key", StateDir: dir, Timeout: time.Minute, Script: "echo ran >>" + Quote(dir+"/runs") + "; " + ending})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v", ending, err)
			}
		}
		holds(t, dir+"/runs", "ran\nran\n")
	}
}

func TestFatalLine(t *testing.T) {
	const fatal = `E0102 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --x"`
	for log, want := range map[string]string{
		"I0102 starting\n" + fatal + "\nUsage:\n  kubelet [flags]\nE0102 later noise\nMain process exited\n": fatal,
		"F0102 node.go:1] old\nF0103 node.go:1] new\n":                                                       "F0103 node.go:1] new",
		"E0102 only an error\nI0102 more\n":                                                                  "E0102 only an error",
		"something\n\nelse\n":                                                                                "something\nelse",
	} {
		if got := FatalLine(log); got != want {
			t.Errorf("FatalLine(%q) = %q", log, got)
		}
	}
}

func TestParseUnit(t *testing.T) {
	unit := ParseUnit("LoadState=loaded\nActiveState=activating\nSubState=auto-restart\nMainPID=0\nExecMainPID=77\nRestartUSec=1min 500ms\nExecMainStartTimestamp=Sat 2027-01-02 14:13:35 UTC\n")
	if unit.Running || unit.Active() || unit.Process.PID != "77" || unit.RestartDelay != 60500*time.Millisecond || unit.Started.Unix() != 1798899215 {
		t.Errorf("%+v", unit)
	}
}

func TestAnIntentCannotNameAFileElsewhere(t *testing.T) {
	for text, sound := range map[string]bool{
		`{"run": "20270102-141500-k3xw", "begun": {"playbook": "playbook-abc234"}}`: true,
		`{"run": "20270102-141500-k3xw", "begun": {"playbook": "../../.ssh/x"}}`:    false,
		`{"run": "../../etc"}`: false,
		`{"run": `:             false,
	} {
		if _, err := ParseIntent(text); (err == nil) != sound {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
