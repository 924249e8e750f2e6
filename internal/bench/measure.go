//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// cost is what one run of a program took, with the children that it waited for.
type cost struct {
	wall, cpu time.Duration
	// peakMiB is the resident memory of its own process, at most.
	peakMiB int
	// cordoned is how long the lab's Nodes were, added up.
	cordoned time.Duration
	output   []byte
}

// measure runs the command, which has to succeed or to end with one of the given codes.
func measure(cmd *exec.Cmd, codes ...int) (c cost, err error) {
	// A file, unlike a pipe, is not held open by the SSH masters that Ansible leaves behind.
	output, err := os.CreateTemp("", "nodelift-bench-output-")
	if err != nil {
		return c, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for running := true; running; {
		select {
		case err = <-ended:
			running = false
		case <-time.After(50 * time.Millisecond):
			c.peakMiB = max(c.peakMiB, highWater(cmd.Process.Pid))
		}
	}
	c.wall, c.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	if c.output, _ = os.ReadFile(output.Name()); err != nil && !slices.Contains(codes, cmd.ProcessState.ExitCode()) {
		return c, fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(c.output[max(0, len(c.output)-3000):]))
	}
	return c, nil
}

// highWater reads /proc, because the peak that wait reports starts from this process's own.
func highWater(pid int) (mebibytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &mebibytes) // zero once it has ended
	return mebibytes >> 10
}

// median repeats a run, and returns the one in the middle by wall time.
func median(runs int, run func() (cost, error)) (cost, error) {
	costs := make([]cost, runs)
	for i := range costs {
		var err error
		if costs[i], err = run(); err != nil {
			return cost{}, err
		}
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[runs/2], nil
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
