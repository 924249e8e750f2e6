package remote

import (
	"context"
	"errors"
	"maps"

	"golang.org/x/sync/semaphore"
)

// Prompter puts questions to the operator. The pool asks one at a time.
type Prompter interface {
	// Secret asks for a passphrase, a password or a keyboard-interactive answer.
	// Each is asked for once for all hosts and remembered for reconnects.
	Secret(ctx context.Context, prompt string) (string, error)
	// TrustHostKey asks about a host that known_hosts does not list. An approved key is appended to it.
	TrustHostKey(ctx context.Context, host, fingerprint string) (bool, error)
}

var errCannotAsk = errors.New("nobody can be asked")

// prompts takes turns at the Prompter and remembers its answers.
type prompts struct {
	prompter Prompter
	open     context.Context // ends when asking must stop
	stop     context.CancelFunc
	turn     *semaphore.Weighted // guards answers
	answers  map[string]answer
}

type answer struct {
	text string
	err  error
}

func newPrompts(prompter Prompter) *prompts {
	open, stop := context.WithCancel(context.Background())
	if prompter == nil {
		stop()
	}
	return &prompts{prompter: prompter, open: open, stop: stop, turn: semaphore.NewWeighted(1), answers: map[string]answer{}}
}

// once returns the remembered answer for key, or gets it from ask. A refusal is remembered too:
// an operator who dismisses a question is not asked it again for each of a hundred hosts.
func (p *prompts) once(ctx context.Context, key string, ask func(context.Context) (string, error)) (string, error) {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer p.turn.Release(1)
	if a, ok := p.answers[key]; ok {
		return a.text, a.err
	}
	if p.open.Err() != nil {
		return "", errCannotAsk
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.open, cancel)()
	text, err := ask(ctx)
	if err == nil || ctx.Err() == nil {
		p.answers[key] = answer{text, err}
	}
	return text, err
}

// forgetRefusals lets a dismissed question be asked again.
func (p *prompts) forgetRefusals() {
	if p.turn.Acquire(p.open, 1) == nil {
		defer p.turn.Release(1)
		maps.DeleteFunc(p.answers, func(_ string, a answer) bool { return a.err != nil })
	}
}

func (p *prompts) secret(ctx context.Context, prompt string) (string, error) {
	return p.once(ctx, prompt, func(ctx context.Context) (string, error) { return p.prompter.Secret(ctx, prompt) })
}

func (p *prompts) trust(ctx context.Context, host, fingerprint string) bool {
	_, err := p.once(ctx, host+" "+fingerprint, func(ctx context.Context) (string, error) {
		approved, err := p.prompter.TrustHostKey(ctx, host, fingerprint)
		if err == nil && !approved {
			err = errors.New("declined")
		}
		return "", err
	})
	return err == nil
}
