package session

import (
	"context"
	"errors"
	"fmt"

	"nodelift/internal/engine"
	"nodelift/internal/event"
)

// prompter passes the connection layer's questions to the front end.
type prompter struct{ desk *engine.Desk }

func (p prompter) Secret(_ context.Context, prompt string) (string, error) {
	answer, err := p.desk.Ask(event.Event{Message: prompt, Question: &event.Question{Kind: event.AskSecret}})
	if err == nil && answer.Choice != event.ChooseYes {
		err = errors.New("none was given")
	}
	return answer.Secret, err
}

func (p prompter) TrustHostKey(_ context.Context, host, fingerprint string) (bool, error) {
	answer, err := p.desk.Ask(event.Event{
		Message:  fmt.Sprintf("%s is not a known host. Its key is %s. Trust it?", host, fingerprint),
		Question: &event.Question{Kind: event.AskHostKey},
	})
	return answer.Choice == event.ChooseYes, err
}
