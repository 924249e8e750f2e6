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
