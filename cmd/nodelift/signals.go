package main

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"nodelift/internal/engine"
)

// signalHandler turns signals into the run's own commands.
type signalHandler struct {
	// leave is closed at the first signal that means nobody will press another key.
	leave chan struct{}
	first atomic.Int32
}

func handleSignals(desk *engine.Desk) *signalHandler {
	// Under "stty tostop", a background job that prints would be stopped.
	signal.Ignore(syscall.SIGTTOU)
	h := &signalHandler{leave: make(chan struct{})}
	leave := sync.OnceFunc(func() { close(h.leave) })
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	// SIGPIPE is caught so that a closed output pipe cannot kill a run midway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		for received := range signals {
			leave()
			if received == syscall.SIGHUP {
				desk.Unattended()
				continue
			}
			h.first.CompareAndSwap(0, int32(received.(syscall.Signal)))
			desk.Stop()
		}
	}()
	return h
}

// cause returns the number of the signal that stopped the run. A stop by key counts as an interrupt.
func (h *signalHandler) cause() int {
	if first := h.first.Load(); first != 0 {
		return int(first)
	}
	return int(syscall.SIGINT)
}
