// Package tui is the terminal UI. It renders a run's events and sends the operator's commands,
// and decides nothing itself.
//
// Events fold into a state (state.go), keys go through one table of bindings (keys.go), and each
// frame is drawn from those two (view.go).
package tui

import (
	"context"
	"errors"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"nodelift/internal/event"
)

// ErrSuspended is Ctrl-Z. The caller stops the process, and may call Run again: the log holds all that it shows.
var ErrSuspended = errors.New("suspended")

// Run shows the run until the operator leaves or ctx ends, and then restores the terminal.
// Leaving before consent stops the run and returns without waiting for it to finish.
// Signals are left to the caller.
// With no commands it is read-only, and leaving does nothing to the run.
func Run(ctx context.Context, log *event.Log, commands event.Commands) error {
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	next := func(from int) []event.Event { return log.Next(reading, from) }

	m := newModel(next, commands)
	program := tea.NewProgram(m, tea.WithAltScreen(), tea.WithoutSignalHandler())
	// Quit, unlike a cancelled program, lets the input reader end before the terminal is handed back.
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil {
		return fmt.Errorf("terminal UI: %w", err)
	}
	if m.suspending {
		return ErrSuspended
	}
	return nil
}
