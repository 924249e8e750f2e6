// Package hook runs the operator's own commands, on this machine, at fixed points of a run.
package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/wait"
)

// Point is where in a run a hook is called.
type Point string

// The first two are gates. The others only tell.
const (
	BeforeDrain    Point = "before-drain"
	BeforeUncordon Point = "before-uncordon"
	AfterNode      Point = "after-node"
	OnFailure      Point = "on-failure"
	AtEnd          Point = "at-end"
)

const (
	// tellTimeout bounds a hook that only tells, so that a dead chat server cannot hold a run.
	tellTimeout = time.Minute
	// The shell's statuses for a command that it cannot start.
	notExecutable, notFound = 126, 127
	shownLines              = 12
)

// Hooks are shell commands by the point at which they are called.
type Hooks struct {
	Commands map[Point]string
	// GateTimeout is how long a failing gate holds the run before the step fails.
	GateTimeout time.Duration
}

// Call is what a hook is told. It gets each field as a variable, and never as part of its command.
type Call struct {
	Point                  Point
	Run, Operation, Target string
	Host, Node, Step       string
	Result, Message        string
}

func (c Call) environment() []string {
	return append(os.Environ(), "NODELIFT_HOOK="+string(c.Point), "NODELIFT_RUN="+c.Run, "NODELIFT_OPERATION="+c.Operation, "NODELIFT_TARGET="+c.Target,
		"NODELIFT_HOST="+c.Host, "NODELIFT_NODE="+c.Node, "NODELIFT_STEP="+c.Step, "NODELIFT_RESULT="+c.Result, "NODELIFT_MESSAGE="+c.Message)
}

// Has reports whether there is a hook at that point.
func (h Hooks) Has(point Point) bool { return h.Commands[point] != "" }

// Gate runs the hook again and again until it succeeds, showing its output meanwhile.
func (h Hooks) Gate(ctx context.Context, report wait.Reporter, call Call) error {
	var last event.Command
	defer func() { report.Ran(last) }()
	return wait.Until(ctx, report, wait.Condition{For: "the " + string(call.Point) + " hook to pass", Timeout: h.GateTimeout, Probe: func(ctx context.Context) (string, error) {
		var err error
		switch last, err = h.run(ctx, call); {
		case err == nil:
			return "", nil
		case !host.Failed(err) || last.ExitCode == notExecutable || last.ExitCode == notFound:
			return "", fmt.Errorf("the %s hook cannot be run: %w", call.Point, err)
		}
		return err.Error(), nil
	}})
}

// Tell runs the hook once, if there is one. Its failure is a note.
func (h Hooks) Tell(ctx context.Context, report wait.Reporter, call Call) {
	if !h.Has(call.Point) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	ran, err := h.run(ctx, call)
	if report.Ran(ran); err != nil {
		report.Note(fmt.Sprintf("the %s hook failed: %v", call.Point, err))
	}
}

// run gives the command a session of its own: it has no terminal to wait on, and a deadline ends its children too.
// The record leaves out the command's text, which may hold a webhook's secret.
func (h Hooks) run(ctx context.Context, call Call) (event.Command, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", h.Commands[call.Point])
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = call.environment(), &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.CombinedOutput()
	ran := event.Command{Script: "# the " + string(call.Point) + " hook, on the machine that runs nodelift", Output: host.LastLines(string(output), 200), ExitCode: cmd.ProcessState.ExitCode()}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a child in the background
		err = nil
	case err != nil && cmd.ProcessState != nil:
		err = &host.ExitError{Code: ran.ExitCode, Output: host.LastLines(ran.Output, shownLines)}
	}
	return ran, err
}
