package lab

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience is the deadline of a single wait. It is several times what the slowest takes on two idle cores.
const patience = 10 * time.Minute

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = 10 * time.Second // a grandchild may keep the output open
	return cmd
}

// output runs cmd and returns its standard output. An error ends with the last of its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		err = fmt.Errorf("%s: %w\n%s", cmd, err, strings.Join(lines[max(0, len(lines)-30):], "\n"))
	}
	return stdout.String(), err
}

func run(cmd *exec.Cmd) error {
	_, err := output(cmd)
	return err
}

// waitFor repeats probe until it succeeds. When time runs out, the error gives the probe's last finding.
func waitFor(ctx context.Context, limit time.Duration, what string, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil { // a probe that was cut short found nothing
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w", what, ctx.Err(), last)
		case <-time.After(pause):
		}
	}
}

// eachNode works on all the nodes at once, and cancels the rest when one fails.
func eachNode(ctx context.Context, nodes []node, work func(context.Context, node) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range nodes {
		group.Go(func() error {
			if err := work(ctx, n); err != nil {
				return fmt.Errorf("%s: %w", n.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}
