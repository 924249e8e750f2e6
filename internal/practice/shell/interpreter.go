package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// The interpreter has no umask. Keeping it in a variable gives it the right scope in subshells.
const umaskVariable = "__umask"

func sh(p *Process) error {
	options, err := p.Parse("+c s e u n")
	if err != nil {
		return err
	}
	name, args := "sh", options.Operands
	var script []byte
	switch {
	case options.Has("c") && len(args) == 0:
		return p.Failf(2, "sh: -c: option requires an argument")
	case options.Has("c"):
		if script, args = []byte(args[0]), args[1:]; len(args) > 0 {
			name, args = args[0], args[1:]
		}
	case options.Has("s") || len(args) == 0:
		script, err = p.read("-")
	default:
		name, args = args[0], args[1:]
		script, err = p.read(name)
	}
	if err != nil {
		return p.Failf(127, "sh: %s", describe(err))
	}
	var params []string
	for _, flag := range []string{"e", "u", "n"} {
		if options.Has(flag) {
			params = append(params, "-"+flag)
		}
	}
	return p.interpret(name, string(script), append(append(params, "--"), args...))
}

func (p *Process) interpret(name, script string, params []string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), name)
	if err != nil {
		return p.Failf(2, "sh: syntax error: %v", err)
	}
	stdin, release, err := p.stdinFile()
	if err != nil {
		return err
	}
	defer release()
	if p.Stdin = stdin; p.Terminal == Interactive {
		markJobs(file)
	}
	runner, err := p.newRunner(stdin, params)
	if err != nil {
		return err
	}
	err = runner.Run(p.Context, file)
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		return Exit(status)
	}
	return err
}

// stdinFile turns standard input into a file, as the interpreter needs, but one that gets closed.
func (p *Process) stdinFile() (stdin io.Reader, release func(), err error) {
	if _, isFile := p.Stdin.(*os.File); isFile || p.Stdin == nil {
		return p.Stdin, func() {}, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	source := p.Stdin
	go func() {
		_, _ = io.Copy(w, source) // fails when the script leaves input unread
		w.Close()
	}()
	return r, func() { r.Close() }, nil
}

func (p *Process) newRunner(stdin io.Reader, params []string) (*interp.Runner, error) {
	pairs := []string{umaskVariable + "=" + strconv.FormatUint(uint64(p.FS.Umask), 8)}
	for name, value := range p.Env {
		pairs = append(pairs, name+"="+value)
	}
	// Process substitution would make real pipes in TMPDIR, bypassing the
	// handlers. The runner reads that variable once, so it is shown a place
	// where nothing can be made.
	environ := &struct{ expand.Environ }{expand.ListEnviron("TMPDIR=/dev/null/none")}
	runner, err := interp.New(
		interp.Env(environ),
		interp.Dir("/"),
		interp.Params(params...),
		interp.StdIO(stdin, p.Stdout, p.Stderr),
		interp.CallHandler(p.rewriteBuiltin),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return p.exec }),
		interp.OpenHandler(p.open),
		interp.StatHandler(p.stat),
		interp.AccessHandler(p.access),
		interp.ReadDirHandler2(func(_ context.Context, dir string) ([]fs.DirEntry, error) { return p.FS.ReadDir(dir) }),
	)
	if err != nil {
		return nil, err
	}
	runner.Dir = p.FS.Dir
	runner.Reset()
	environ.Environ = expand.ListEnviron(pairs...)
	runner.Reset()
	return runner, nil
}

// current is p as the script has changed it by the time of a handler's call.
func (p *Process) current(ctx context.Context) *Process {
	state := interp.HandlerCtx(ctx)
	now := *p
	now.Context, now.FS.Dir = ctx, state.Dir
	now.Stdin, now.Stdout, now.Stderr = state.Stdin, state.Stdout, state.Stderr
	now.Terminal = p.Terminal.handedOn(p.Stdin, state)
	if mask, err := strconv.ParseUint(state.Env.Get(umaskVariable).String(), 8, 9); err == nil {
		now.FS.Umask = fs.FileMode(mask)
	}
	now.Env = map[string]string{}
	for name, variable := range state.Env.Each {
		delete(now.Env, name)
		if variable.Exported && variable.IsSet() && name != umaskVariable {
			now.Env[name] = variable.String()
		}
	}
	return &now
}

func (p *Process) exec(ctx context.Context, args []string) error {
	err := p.current(ctx).Run(args...)
	if status, ok := errors.AsType[Exit](err); ok {
		return interp.ExitStatus(status)
	}
	return err
}

type sink struct{ io.Writer }

func (sink) Read([]byte) (int, error) { return 0, io.EOF }
func (sink) Close() error             { return nil }

func (p *Process) open(ctx context.Context, name string, flag int, _ fs.FileMode) (io.ReadWriteCloser, error) {
	now := p.current(ctx)
	switch {
	case name == "/dev/null" && flag == os.O_RDONLY:
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		return r, w.Close()
	case name == "/dev/null":
		return sink{io.Discard}, nil
	case name == "/dev/stderr":
		return sink{now.Stderr}, nil
	}
	file, err := now.FS.OpenFile(name, flag, 0o666)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (p *Process) stat(_ context.Context, name string, follow bool) (fs.FileInfo, error) {
	return p.FS.Stat(name, follow)
}

func (p *Process) access(_ context.Context, name string, mode interp.AccessMode) error {
	if p.systemProgram(name) != nil && mode != interp.AccessWrite {
		return nil
	}
	return p.FS.Access(name, fs.FileMode(mode))
}
