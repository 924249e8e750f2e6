package main

import (
	"os"

	"github.com/spf13/cobra"

	"nodelift/internal/event"
	"nodelift/internal/plain"
	"nodelift/internal/session"
)

// run joins a session to the front end that suits the terminal, and turns its result into an exit code.
func (f *flags) run(cmd *cobra.Command, mode session.Mode, operation string) error {
	config, err := f.sessionConfig(mode, operation)
	if err != nil {
		return err
	}
	spareMemory(len(config.Selected), mode)
	s := session.New(cmd.Context(), config)
	signals := handleSignals(s.Desk)
	var result event.Result
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		result = s.Run()
	}()

	if config.Guided {
		showUI(s, finished, signals.leave, config.Yes)
	} else {
		render := f.renderer(mode)
		if config.CanPrompt {
			render = withPrompts(render, s.Desk)
		}
		plain.Follow(s.Log, os.Stdout, render)
	}
	<-finished
	return exitFor(result, signals)
}

func (f *flags) renderer(mode session.Mode) plain.Renderer {
	switch {
	case f.output == junitOutput:
		return plain.JUnit(os.Stderr)
	case f.output == textOutput:
		return plain.Lines(mode == session.Apply)
	case mode == session.Apply:
		return plain.JSONLines(os.Stderr)
	}
	return plain.JSONReport(os.Stderr)
}

func exitFor(result event.Result, signals *signalHandler) error {
	switch result {
	case event.Succeeded:
		return nil
	case event.NeedsConsent, event.BadInput:
		return exitCode(exitUsage)
	case event.Blocked:
		return exitCode(exitBlocked)
	case event.Busy:
		return exitCode(exitBusy)
	case event.OutOfTime:
		return exitCode(exitOutOfTime)
	case event.Stopped:
		return exitCode(exitSignalBase + signals.cause())
	}
	return exitCode(exitFailed)
}
