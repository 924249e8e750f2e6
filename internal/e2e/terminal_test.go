package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// terminalPatience only bounds a test that would otherwise hang.
const terminalPatience = 2 * time.Minute

// terminal runs a program on a real pty and renders its output. It never answers a query.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	received bytes.Buffer
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	const width, height = 80, 24
	// Libraries leave their queries out in CI and in tmux, which would hide them from these tests.
	cmd.Env = append(append(os.Environ(), "TERM=xterm-256color", "CI=", "NO_COLOR=", "ENV=", "XDG_STATE_HOME="+t.TempDir()), cmd.Env...)
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: width, Rows: height})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, cmd: cmd, pty: master, exited: make(chan struct{}), emulator: vt.NewEmulator(width, height)}
	go func() { _, _ = io.Copy(io.Discard, term.emulator) }()
	go func() {
		defer close(term.exited)
		_, _ = io.Copy(term, master) // ends with an error once the program's side is closed
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = master.Close()
		_ = term.emulator.InputPipe().(io.Closer).Close()
	})
	return term
}

func (term *terminal) Write(output []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.received.Write(output)
	return term.emulator.Write(output)
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// output is every byte that the terminal has received.
func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.received.String()
}

func (term *terminal) typeKeys(keys string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(width, height)
	if err := pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) signal(signal syscall.Signal) {
	term.t.Helper()
	if err := term.cmd.Process.Signal(signal); err != nil {
		term.t.Fatal(err)
	}
}

// freeze stops reading, as a stalled link does. It also widens the terminal, so that one frame is more than its buffers hold.
func (term *terminal) freeze() (thaw func()) {
	term.t.Helper()
	term.mu.Lock()
	if err := pty.Setsize(term.pty, &pty.Winsize{Cols: 20000, Rows: 24}); err != nil {
		term.t.Error(err)
	}
	return term.mu.Unlock
}

// hangUp does what a dropped SSH connection does.
func (term *terminal) hangUp() {
	_ = term.pty.Close()
}

// until returns the first screen that satisfies the condition.
func (term *terminal) until(what string, holds func(screen string) bool) string {
	term.t.Helper()
	deadline := time.After(terminalPatience)
	for over := false; ; {
		screen := term.screen()
		if holds(screen) {
			return screen
		}
		if over {
			term.t.Fatalf("never saw %s:\n%s", what, screen)
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-term.exited:
			over = true
		case <-deadline:
			over = true
		}
	}
}

// shows waits for a screen with all the texts.
func (term *terminal) shows(texts ...string) {
	term.t.Helper()
	term.until(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

func (term *terminal) ends(code int) {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(terminalPatience):
		term.t.Fatalf("still running:\n%s", term.screen())
	}
	if got := term.cmd.ProcessState.ExitCode(); got != code {
		term.t.Fatalf("exit code %d, want %d:\n%s", got, code, term.screen())
	}
}

// exits waits for the program, and checks that it has left the terminal as a shell needs it.
func (term *terminal) exits(code int) {
	term.t.Helper()
	term.ends(code)
	if term.emulator.IsAltScreen() || term.emulator.CursorHidden() {
		term.t.Errorf("the terminal was not restored:\n%s", term.screen())
	}
}
