package inventory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"nodelift/inventory/internal/yaml11"
)

const scriptTimeout = 5 * time.Minute

var errNotProgram = errors.New("not a program")

// runScript returns what the executable at path prints. Plain files are often
// marked executable, on shared folders for one; those give errNotProgram.
// The script's standard error is dropped, as it may hold credentials.
func runScript(ctx context.Context, path string, info fs.FileInfo, args ...string) (string, error) {
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return "", errNotProgram
	}
	program, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, scriptTimeout, fmt.Errorf("no answer in %s", scriptTimeout))
	defer cancel()
	var output boundedBuffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.WaitDelay = &output, time.Second
	switch err := cmd.Run(); {
	case errors.Is(err, syscall.ENOEXEC), errors.Is(err, fs.ErrPermission):
		return "", errNotProgram
	case output.overflowed:
		return "", fmt.Errorf("%s: the script's output is %w", path, errTooLarge)
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s: %w", path, context.Cause(ctx))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("%s: the script failed (%w); run it by hand to see why", path, err)
	}
	return output.kept.String(), nil
}

type boundedBuffer struct {
	kept       bytes.Buffer
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.overflowed = b.kept.Len()+len(p) > maxFileSize; b.overflowed {
		return 0, io.ErrShortWrite
	}
	return b.kept.Write(p)
}

// loadScript reads a dynamic inventory. One without _meta.hostvars is asked about each of its hosts.
func (l *loader) loadScript(ctx context.Context, path string, info fs.FileInfo) error {
	ask := func(args ...string) (yaml11.Node, error) {
		output, err := runScript(ctx, path, info, args...)
		if err != nil {
			return yaml11.Node{}, err
		}
		return parseDocument(path+" "+args[0], output)
	}
	listing, err := ask("--list")
	if err != nil {
		return err
	}
	if listing.Kind != yaml11.Map {
		return fmt.Errorf("%s: --list did not print a JSON object", path)
	}
	known := len(l.hosts)
	if err := l.readListing(path+" --list", listing); err != nil || listing.Get("_meta").Get("hostvars").Kind != yaml11.Null {
		return err
	}
	for _, h := range l.hosts[known:] {
		answer, err := ask("--host", h.Name)
		if err != nil {
			return err
		}
		if err := l.setHostVars(path+" --host", h, answer); err != nil {
			return err
		}
	}
	return nil
}

// isListing tells the saved output of --list from a YAML inventory.
func isListing(document yaml11.Node) bool {
	return document.Get("_meta").Get("hostvars").Kind == yaml11.Map
}

func (l *loader) readListing(file string, listing yaml11.Node) error {
	for _, entry := range listing.Pairs {
		if entry.Name() != "_meta" {
			if err := l.listedGroup(file, l.ensureGroup(entry.Name()), entry.Value); err != nil {
				return err
			}
		}
	}
	for _, entry := range listing.Get("_meta").Get("hostvars").Pairs {
		if h := l.hostByName[entry.Name()]; h != nil {
			if err := l.setHostVars(file, h, entry.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) listedGroup(file string, g *group, body yaml11.Node) error {
	hosts, children := body.Get("hosts"), body.Get("children")
	if body.Kind != yaml11.Map {
		hosts = body
	}
	for _, names := range []yaml11.Node{hosts, children} {
		notName := func(n yaml11.Node) bool { return n.Kind != yaml11.Scalar || n.Text == "" }
		if names.Kind != yaml11.List && names.Kind != yaml11.Null || slices.ContainsFunc(names.Items, notName) {
			return origin{file, names.Line}.errorf("hosts and children of group %q must be lists of names", g.name)
		}
	}
	for _, name := range hosts.Items {
		h, err := l.ensureHost(name.Text, origin{file, name.Line})
		if err != nil {
			return err
		}
		g.addHost(h)
	}
	for _, name := range children.Items {
		g.addChild(l.ensureGroup(name.Text), origin{file, name.Line})
	}
	vars, err := l.yamlVariables(file, body.Get("vars"))
	for _, v := range vars {
		err = errors.Join(err, l.setGroupVar(g, v))
	}
	return err
}

func (l *loader) setHostVars(file string, h *Host, node yaml11.Node) error {
	vars, err := l.yamlVariables(file, node)
	l.assign(h.vars, vars...)
	return err
}
