// Package shell runs sh scripts against a host's file tree. Every program is a
// Go function; a command or flag that has none is refused.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"nodelift/internal/practice/sim"
	"nodelift/internal/practice/tree"
)

// Program simulates a program. See Exit, Failf and Refusef for what to return;
// any other error is printed and ends it with status 1.
type Program func(*Process) error

// Shell is the userland of one host.
type Shell struct {
	// SecurePath is the PATH that sudo gives. Set it before anything runs.
	SecurePath string

	world    *sim.World
	host     string
	files    tree.FS
	system   map[string]Program
	packaged map[string]Program
	locks    sync.Map // resolved path → chan struct{} of capacity 1

	mu     sync.Mutex // guards the next two
	uptime context.Context
	halt   context.CancelFunc
}

// Uptime ends when the host next goes down. Whatever runs on the host runs within it.
func (s *Shell) Uptime() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.uptime
}

// Halt ends all that runs on the host, and whatever starts there before PowerOn.
func (s *Shell) Halt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.halt()
}

// PowerOn begins a new Uptime.
func (s *Shell) PowerOn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uptime, s.halt = context.WithCancel(s.world.Context())
}

// New returns a shell with the common utilities.
func New(world *sim.World, host string, files tree.FS) *Shell {
	s := &Shell{world: world, host: host, files: files, packaged: map[string]Program{}}
	s.system = map[string]Program{
		"sh": sh, "sudo": sudo, "env": env, "setsid": setsid, "nohup": nohup, "flock": flock, "timeout": timeout,
		"cp": cp, "mv": mv, "rm": rm, "rmdir": rmdir, "mkdir": mkdir, "ln": ln, "touch": touch, "mktemp": mktemp,
		"chmod": chmod, "chown": chown, "ls": ls, "readlink": readlink, "stat": stat, "sync": syncFiles,
		"dirname": pathPart(path.Dir), "basename": pathPart(path.Base),
		"cat": cat, "base64": base64Code, "sha256sum": sha256sum, "md5sum": md5sum,
		"head": head, "tail": tail, "grep": grep, "wc": wc, "sed": sed,
		"sleep": sleep, "id": id, "date": date,
	}
	s.PowerOn()
	return s
}

// Add gives the host a program in /usr/bin. Call it before anything runs.
func (s *Shell) Add(name string, program Program) { s.system[name] = program }

// AddPackaged adds a program that runs only through a file made by Binary. Call
// it before anything runs.
func (s *Shell) AddPackaged(name string, program Program) { s.packaged[name] = program }

// AddAbsent names programs that scripts may look for, but that this host lacks.
func (s *Shell) AddAbsent(names ...string) {
	for _, name := range names {
		s.packaged[name] = nil
	}
}

const binaryMark = "#!practice-binary"

// Binary is the content of the file that installs a packaged program at a version.
func Binary(name, version string) string { return binaryMark + " " + name + " " + version + "\n" }

// Session returns a process with the environment of a login, from which to start others.
func (s *Shell) Session(ctx context.Context, root bool, stdin io.Reader, stdout, stderr io.Writer) *Process {
	p := &Process{Context: ctx, FS: s.files, Stdin: stdin, Stdout: stdout, Stderr: stderr, shell: s}
	p.become(root)
	if home := p.Env["HOME"]; p.FS.IsDir(home) {
		p.FS.Dir = home
	}
	return p
}

// Run runs a program as a child of p. The error is nil, an Exit or the context's.
func (p *Process) Run(args ...string) error {
	child := *p
	child.Name, child.Args, child.Version = args[0], args[1:], ""
	child.depth++
	program, err := child.load()
	if err == nil {
		err = program(&child)
	}
	return child.report(err)
}

const maxDepth = 64

func (p *Process) load() (Program, error) {
	if p.depth > maxDepth {
		return nil, Refusef("programs nested more than %d deep", maxDepth)
	}
	name, found := p.lookPath(p.Name)
	if !found {
		if _, known := p.shell.packaged[path.Base(p.Name)]; known || strings.Contains(p.Name, "/") {
			return nil, p.notFound()
		}
		return nil, Refusef("command not found")
	}
	if program := p.systemProgram(name); program != nil {
		return program, nil
	}
	if p.FS.Access(name, tree.Read|tree.Execute) != nil || p.FS.IsDir(name) {
		return nil, p.Failf(126, "sh: %s: Permission denied", p.Name)
	}
	first, _, _ := strings.Cut(p.FS.Text(name), "\n")
	switch words := strings.Split(first, " "); {
	case words[0] == binaryMark && len(words) == 3 && p.shell.packaged[words[1]] != nil:
		p.Version = words[2]
		return p.shell.packaged[words[1]], nil
	case first == "#!/bin/sh" || !strings.HasPrefix(first, "#!"):
		p.Args = append([]string{name}, p.Args...)
		return sh, nil
	}
	return nil, Refusef("bad interpreter %q", first)
}

func (p *Process) notFound() error {
	if strings.Contains(p.Name, "/") {
		return p.Failf(127, "sh: %s: No such file or directory", p.Name)
	}
	return p.Failf(127, "sh: %s: command not found", p.Name)
}

func (p *Process) lookPath(name string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, p.systemProgram(name) != nil || p.FS.Exists(name)
	}
	if p.shell.system[name] != nil {
		return "/usr/bin/" + name, true
	}
	for dir := range strings.SplitSeq(p.Env["PATH"], ":") {
		if file := path.Join(dir, name); p.FS.Access(file, tree.Execute) == nil {
			return file, true
		}
	}
	return "", false
}

// systemProgram finds the programs that every host has. They have no files, which
// keeps a tree small.
func (p *Process) systemProgram(name string) Program {
	switch dir, base := path.Split(name); dir {
	case "/bin/", "/usr/bin/", "/sbin/", "/usr/sbin/":
		return p.shell.system[base]
	}
	return nil
}

func (p *Process) report(err error) error {
	if _, exited := errors.AsType[Exit](err); err == nil || exited {
		return err
	}
	if p.Context.Err() != nil {
		return p.Context.Err()
	}
	if why, refused := errors.AsType[refusal](err); refused {
		p.shell.world.Violationf(p.shell.host, "refused %q: %s", p.CommandLine(), why)
		return p.Failf(127, "%s: %s (refused by the practice cluster)", p.Name, why)
	}
	return p.Failf(1, "%s: %s", p.Name, describe(err))
}

// describe words an error as the C library does.
func describe(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		cause := e.Err.Error()
		return fmt.Sprintf("%s: %s%s", e.Path, strings.ToUpper(cause[:1]), cause[1:])
	}
	return err.Error()
}
