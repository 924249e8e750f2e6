//go:build linux

// Command bench measures the built program, beside its baselines, and prints a table. See docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var rows = map[string]func(*bench) error{
	"preflight": (*bench).preflight,
	"delay":     (*bench).delay,
	"spread":    (*bench).spread,
	"tail":      (*bench).tail,
	"check":     (*bench).checkAtScale,
	"upgrade":   (*bench).upgradeAtScale,
	"lab":       (*bench).lab,
}

var usualRows = []string{"preflight", "delay", "spread", "tail", "check", "upgrade"}

// bench is one invocation, with a scratch directory that holds the program.
type bench struct {
	ctx context.Context
	dir string
	row string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, wanted []string) (err error) {
	if dir := os.Getenv(isolatedIn); dir != "" && os.Getpid() == 1 {
		return (&bench{ctx: ctx, dir: dir, row: "preflight"}).isolatedPreflight()
	}
	if len(wanted) == 0 {
		wanted = usualRows
	}
	if i := slices.IndexFunc(wanted, func(row string) bool { return rows[row] == nil }); i >= 0 {
		return fmt.Errorf("there is no row %q; these exist: %s", wanted[i], strings.Join(slices.Sorted(maps.Keys(rows)), ", "))
	}
	b := &bench{ctx: ctx}
	if b.dir, err = os.MkdirTemp("", "nodelift-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if _, err := measure(exec.CommandContext(ctx, "go", "build", "-o", b.path("nodelift"), "nodelift/cmd/nodelift")); err != nil {
		return err
	}
	if err := b.setEnvironment(); err != nil {
		return err
	}
	fmt.Println("| Row | Contender | Wall time | Controller CPU | Also |\n|---|---|---|---|---|")
	for _, b.row = range wanted {
		if failure := rows[b.row](b); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", b.row, failure))
		}
	}
	return err
}

// setEnvironment keeps the developer's own journals, agent and Ansible settings out of it.
func (b *bench) setEnvironment() error {
	return errors.Join(
		os.CopyFS(b.dir, baselines), os.Unsetenv("SSH_AUTH_SOCK"), os.Setenv("XDG_STATE_HOME", b.path("state")), os.Setenv("LC_ALL", "C.UTF-8"),
		os.Setenv("ANSIBLE_CONFIG", b.path("ansible/ansible.cfg")), os.Setenv("ANSIBLE_HOME", b.path("ansible")),
	)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) print(contender string, c cost, also string, args ...any) {
	fmt.Printf("| %s | %s | %.2f s | %.2f s | %s |\n", b.row, contender, c.wall.Seconds(), c.cpu.Seconds(), fmt.Sprintf(also, args...))
}
