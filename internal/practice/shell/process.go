package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"nodelift/internal/practice/tree"
)

// Process is a running program.
type Process struct {
	Context context.Context
	Name    string
	Args    []string
	// Version is that of the package that installed the program, if one did.
	Version string
	Env     map[string]string
	FS      tree.FS

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Terminal       Terminal

	shell *Shell
	depth int
}

// Exit is a program's exit status other than 0.
type Exit uint8

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", uint8(e)) }

// Status returns the exit status that an error from Run stands for.
func Status(err error) int {
	const terminated = 128 + 15
	if status, ok := errors.AsType[Exit](err); ok || err == nil {
		return int(status)
	}
	return terminated
}

type refusal string

func (r refusal) Error() string { return string(r) }

// Refusef ends a program that was asked for something it does not simulate.
func Refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// Failf prints a line on standard error and returns the status.
func (p *Process) Failf(status Exit, format string, args ...any) error {
	fmt.Fprintf(p.Stderr, format+"\n", args...)
	return status
}

// Linef prints a line on standard output.
func (p *Process) Linef(format string, args ...any) { fmt.Fprintf(p.Stdout, format+"\n", args...) }

// CommandLine is the program's name and arguments, for people to read.
func (p *Process) CommandLine() string {
	return strings.Join(append([]string{p.Name}, p.Args...), " ")
}

func (p *Process) become(root bool) {
	p.FS.Root = root
	p.Env = map[string]string{"USER": tree.Login, "HOME": "/home/" + tree.Login, "PATH": "/usr/local/bin:/usr/bin"}
	if root {
		p.Env = map[string]string{"USER": "root", "HOME": "/root", "PATH": p.shell.SecurePath}
	}
}

// each applies do to all names, going on after a failure as the utilities do.
func (p *Process) each(names []string, do func(name string) error) (status error) {
	for _, name := range names {
		if err := p.report(do(name)); err != nil {
			status = err
		}
	}
	return status
}

// eachInput applies do to the content of the named files, or of standard input.
func (p *Process) eachInput(names []string, do func(name string, data []byte) error) error {
	if len(names) == 0 {
		names = []string{"-"}
	}
	return p.each(names, func(name string) error {
		data, err := p.read(name)
		if err != nil {
			return err
		}
		return do(name, data)
	})
}

func (p *Process) read(name string) ([]byte, error) {
	switch {
	case name == "/dev/null", name == "-" && p.Stdin == nil:
		return nil, nil
	case name == "-":
		return io.ReadAll(p.Stdin)
	}
	return p.FS.ReadFile(name)
}

// Script runs a command line as sshd does, and returns as Run does. Its writes to
// an output never overlap, and what it leaves in the background writes no more.
func (p *Process) Script(script string) error {
	stdout, stderr := &outlet{to: p.Stdout}, &outlet{to: p.Stderr}
	defer stdout.close()
	defer stderr.close()
	login := *p
	login.Stdout, login.Stderr = stdout, stderr
	return login.Run("sh", "-c", "--", script)
}

type outlet struct {
	mu sync.Mutex
	to io.Writer
}

func (o *outlet) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.to.Write(data)
}

func (o *outlet) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.to = io.Discard
}
