package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// startLocal runs a command on this machine, for ansible_connection=local. As over SSH, the command is
// left to finish when its caller gives up.
func startLocal(_ context.Context, command string, terminal bool) (*process, error) {
	cmd := detachedCommand(context.Background(), "/bin/sh", "-c", "exec "+command)
	start := startOnPipes
	if terminal {
		start = startOnTerminal
	}
	p, err := start(cmd)
	if err != nil {
		return nil, &Error{Kind: Config, Summary: "A shell cannot be started on this machine.", Evidence: err.Error(), Err: err}
	}
	p.broken = func() error { return nil }
	go func() { _ = cmd.Wait() }() // the exit status comes in the output
	return p, nil
}

func startOnPipes(cmd *exec.Cmd) (*process, error) {
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	p := &process{stdin: stdin, closeStdin: stdin.Close, stdout: stdout, stderr: stderr, close: func() { closeAll(stdin, stdout, stderr) }}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	err := errors.Join(errIn, errOut, errErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.close()
	}
	return p, err
}

func startOnTerminal(cmd *exec.Cmd) (*process, error) {
	cmd.Args[2] = "stty -echo; " + cmd.Args[2]
	terminal, err := pty.Start(cmd)
	return &process{stdin: terminal, stdout: terminal, stderr: strings.NewReader(""), close: func() { terminal.Close() }}, err
}

func closeAll(files ...io.Closer) {
	for _, file := range files {
		file.Close()
	}
}

func (p *Pool) dialLocal(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := p.dial(ctx, network, addr)
	if err != nil {
		return nil, &Error{Kind: Unreachable, Summary: fmt.Sprintf("Cannot connect to %s: %v.", addr, rootCause(err)), Evidence: err.Error(), Err: err}
	}
	return conn, nil
}

// detachedCommand starts a session of its own. Without a controlling terminal it cannot open /dev/tty,
// so it can neither prompt nor get a background job stopped, and Ctrl-C does not reach it.
func detachedCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP) }
	cmd.WaitDelay = 200 * time.Millisecond
	return cmd
}
