package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"nodelift/internal/plain"
	"nodelift/internal/session"
	"nodelift/internal/terminal"
	"nodelift/tui"
)

const (
	// foregroundPoll is needed because fg sends no signal to a job that is running.
	foregroundPoll = 100 * time.Millisecond
	// stopGrace bounds the wait for a stop that never comes, where no shell does job control.
	stopGrace = time.Second
)

// showUI runs the terminal UI while the job is in the foreground, and plain lines while it is not.
// It leaves the recap behind as plain text. The end screen waits for a key only when someone is known to be there.
func showUI(s *session.Session, finished, signalled <-chan struct{}, unattended bool) {
	ctx, closeUI := context.WithCancel(context.Background())
	defer closeUI()
	go func() {
		<-finished
		if !unattended {
			<-signalled
		}
		closeUI()
	}()
	for {
		err := tui.Run(ctx, s.Log, s.Desk)
		if !errors.Is(err, tui.ErrSuspended) {
			if err != nil && ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, "nodelift: the terminal UI ended:", err)
				s.Desk.Unattended()
			}
			plain.Follow(s.Log, os.Stdout, plain.Closing())
			return
		}
		shown := len(s.Log.Since(0))
		if suspend(); !terminal.Interactive() && !followInBackground(s, shown) {
			return
		}
	}
}

// suspend does what Ctrl-Z would have done had the terminal not been raw, and returns after fg or bg.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(stopGrace):
	}
}

// followInBackground writes lines until the run ends, or reports that the job is back in the foreground.
func followInBackground(s *session.Session, from int) (foreground bool) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		for ctx.Err() == nil && !terminal.Interactive() {
			time.Sleep(foregroundPoll)
		}
		stop()
	}()
	plain.FollowFrom(ctx, s.Log, from, os.Stdout, plain.Lines(true))
	return ctx.Err() != nil
}
