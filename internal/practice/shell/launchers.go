package shell

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
)

// launch runs a program for another. The builtins that are programs too go through a shell.
func (p *Process) launch(args []string) error {
	if slices.Contains([]string{"true", "false", "echo", "printf", "test"}, args[0]) {
		return p.Run(append([]string{"sh", "-c", `"$@"`, "sh"}, args...)...)
	}
	if interp.IsBuiltin(args[0]) {
		return p.Failf(127, "%s: %s: No such file or directory", p.Name, args[0])
	}
	return p.Run(args...)
}

// sudo asks for no password, so its options about prompts change nothing.
func sudo(p *Process) error {
	options, err := p.Parse("+n|non-interactive H|set-home S|stdin k p|prompt= u|user=")
	if err != nil {
		return err
	}
	if user := options.Get("u", "root"); user != "root" {
		return p.Failf(1, "sudo: unknown user: %s", user)
	}
	if len(options.Operands) == 0 {
		return Refusef("no command")
	}
	p.become(true)
	return p.launchWithVariables(options.Operands)
}

func env(p *Process) error {
	options, err := p.Parse("+i")
	if err != nil {
		return err
	}
	if options.Has("i") {
		p.Env = map[string]string{}
	}
	return p.launchWithVariables(options.Operands)
}

func (p *Process) launchWithVariables(args []string) error {
	p.Env = maps.Clone(p.Env)
	for i, arg := range args {
		name, value, assigns := strings.Cut(arg, "=")
		if !assigns {
			return p.launch(args[i:])
		}
		p.Env[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		p.Linef("%s=%s", name, p.Env[name])
	}
	return nil
}

// setsid puts a command beyond the reach of whatever ends its caller, and of job control.
func setsid(p *Process) error {
	p.Context, p.Terminal = p.shell.Uptime(), NoTerminal
	return nohup(p)
}

func nohup(p *Process) error {
	return WithOptions("+", 1, func(p *Process, o Options) error { return p.launch(o.Operands) })(p)
}

func timeout(p *Process) error {
	return WithOptions("+k=", 2, func(p *Process, o Options) error {
		limit, err := Seconds(o.Operands[0])
		if err != nil {
			return err
		}
		limited := *p
		var cancel context.CancelFunc
		limited.Context, cancel = context.WithTimeout(p.Context, limit)
		defer cancel()
		if err = limited.launch(o.Operands[1:]); errors.Is(err, context.DeadlineExceeded) {
			return Exit(124)
		}
		return err
	})(p)
}

func flock(p *Process) error {
	return WithOptions("+o|close n|nonblock x|exclusive w|timeout=", 2, func(p *Process, o Options) error {
		lock, err := p.lockOf(o.Operands[0])
		if err != nil {
			return p.Failf(66, "flock: cannot open lock file %s", describe(err))
		}
		if err := p.acquire(lock, o); err != nil {
			return err
		}
		defer func() { <-lock }()
		command := o.Operands[1:]
		if command[0] == "-c" {
			command = append([]string{"sh"}, command...)
		}
		return p.launch(command)
	})(p)
}

func (p *Process) lockOf(name string) (chan struct{}, error) {
	if !p.FS.Exists(name) {
		file, err := p.FS.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		file.Close()
	}
	lock, _ := p.shell.locks.LoadOrStore(p.FS.Real(name), make(chan struct{}, 1))
	return lock.(chan struct{}), nil
}

func (p *Process) acquire(lock chan struct{}, o Options) error {
	select {
	case lock <- struct{}{}:
		return nil
	default:
	}
	if o.Has("n") {
		return Exit(1)
	}
	var expired <-chan time.Time
	if o.Has("w") {
		limit, err := Seconds(o.Get("w", ""))
		if err != nil {
			return err
		}
		expired = time.After(limit)
	}
	select {
	case lock <- struct{}{}:
		return nil
	case <-expired:
		return Exit(1)
	case <-p.Context.Done():
		return p.Context.Err()
	}
}
