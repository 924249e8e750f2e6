package shell

import (
	"context"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/interp"
)

// rewriteBuiltin lets through the builtins that keep to the handlers. It
// replaces those that would look at this machine, and refuses the rest.
func (p *Process) rewriteBuiltin(ctx context.Context, args []string) ([]string, error) {
	switch args[0] {
	case ":", "true", "false", "echo", "printf", "test", "[", "cd", "read", "getopts", "wait",
		"break", "continue", "return", "exit", "eval", "exec", "set", "shift", "unset":
		return args, nil
	case "pwd":
		if len(args) == 1 {
			return args, nil
		}
	case "trap":
		return withoutSignals(args), nil
	case "umask":
		if len(args) == 2 {
			if _, err := strconv.ParseUint(args[1], 8, 9); err == nil {
				return []string{"eval", umaskVariable + "=" + args[1]}, nil
			}
		}
	case ".":
		if len(args) == 2 {
			now := p.current(ctx)
			script, err := now.read(args[1])
			if err != nil {
				return []string{"exit", strconv.Itoa(Status(now.report(err)))}, nil
			}
			return []string{"eval", string(script)}, nil
		}
	case "command":
		if len(args) == 3 && args[1] == "-v" {
			return p.current(ctx).findCommand(args[2]), nil
		}
		if len(args) > 1 && !interp.IsBuiltin(args[1]) && args[1] != "-v" {
			return args, nil
		}
	}
	if !interp.IsBuiltin(args[0]) {
		return args, nil
	}
	now := p.current(ctx)
	now.Name, now.Args = args[0], args[1:]
	status := Status(now.report(Refusef("unknown use of a builtin")))
	return []string{"eval", "(exit " + strconv.Itoa(status) + ")"}, nil
}

func (p *Process) findCommand(name string) []string {
	if interp.IsBuiltin(name) {
		return []string{"echo", name}
	}
	if file, found := p.lookPath(name); found {
		return []string{"echo", file}
	}
	return []string{"false"}
}

// withoutSignals keeps the EXIT of a trap command: no signal ever reaches a script.
func withoutSignals(args []string) []string {
	if len(args) > 2 && (slices.Contains(args[2:], "EXIT") || slices.Contains(args[2:], "0")) {
		return []string{"trap", args[1], "EXIT"}
	}
	return []string{"true"}
}
