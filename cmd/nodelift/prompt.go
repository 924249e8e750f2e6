package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"

	"nodelift/internal/event"
	"nodelift/internal/plain"
)

// readLine asks on the terminal in raw mode, so that Ctrl-C ends the question with the terminal restored.
func readLine(prompt string, hidden bool) (string, error) {
	saved, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(syscall.Stdin, saved) }()
	line := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, prompt)
	if hidden {
		return line.ReadPassword(prompt)
	}
	return line.ReadLine()
}

func askSecret(prompt string) (string, error) {
	return readLine(strings.TrimRight(prompt, ": ")+": ", true)
}

// withPrompts makes a plain front end answer questions about secrets and host keys on the terminal.
func withPrompts(render plain.Renderer, commands event.Commands) plain.Renderer {
	return func(w io.Writer, e event.Event) {
		if render(w, e); e.Type != event.Asked {
			return
		}
		answer := event.Answer{Choice: event.ChooseYes}
		var err error
		if e.Question.Kind == event.AskSecret {
			answer.Secret, err = askSecret(e.Message)
		} else {
			fmt.Fprintln(os.Stderr, e.Message)
			var reply string
			if reply, err = readLine("Type yes to trust it: ", false); reply != "yes" {
				answer.Choice = event.ChooseNo
			}
		}
		if err != nil {
			commands.Stop()
		} else {
			commands.Answer(e.Question.ID, answer)
		}
	}
}
