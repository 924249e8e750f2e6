package tui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

// binding is one thing that the operator can do. Input, the footer, the help page and the table in
// the manual all come from the list of them.
type binding struct {
	key.Binding
	about string
	// footer says where the key is advertised while it applies.
	footer place
	// refusal says why the key does not apply now, or nothing if it does. Nil is always.
	refusal func(*model) string
	// confirm is set on whatever can change the cluster. Its question must be answered with Enter first.
	confirm func(*model) string
	do      func(*model)
	// whileTyping keeps the key from the input of a secret or a search.
	whileTyping bool
}

type place int

const (
	helpOnly place = iota
	footerLeft
	footerRight // never crowded out
)

func keys(label, action string, names ...string) key.Binding {
	return key.NewBinding(key.WithKeys(names...), key.WithHelp(label, action))
}

// bindings lists every key. Of several with the same key, the first that applies acts.
func bindings() []binding {
	return slices.Concat(answerBindings(), choiceBindings(), runBindings(), viewBindings())
}

func answerBindings() []binding {
	return []binding{{
		Binding: keys("y", "accept plan", "y"), about: "Accept the plan", footer: footerLeft,
		refusal: (*model).cannotAccept, do: choose(event.ChooseYes),
		confirm: func(m *model) string { return "Start the " + m.run.Operation + " of " + m.run.Cluster + "?" },
	}, {
		Binding: keys("c", "check again", "c"), about: "Run preflight again", footer: footerLeft,
		refusal: needs("preflight is not waiting", event.AskBlocked, event.AskPlan), do: choose(event.ChooseRecheck),
	}, {
		Binding: keys("s", "this step", "s"), about: "Run the proposed step", footer: footerLeft,
		refusal: needs("no step is proposed", event.AskStep), do: choose(event.ChooseStep),
		confirm: func(m *model) string { return "Run " + m.askedAbout() + "?" },
	}, {
		Binding: keys("n", "this node", "n"), about: "Run the rest of this node's steps", footer: footerLeft,
		refusal: (*model).cannotRunNode, do: choose(event.ChooseNode),
		confirm: func(m *model) string { return "Run the remaining steps on " + m.question.Host + "?" },
	}, {
		Binding: keys("a", "all the rest", "a"), about: "Run all the rest without asking", footer: footerLeft,
		refusal: needs("no step is proposed", event.AskStep), do: choose(event.ChooseAll),
		confirm: func(m *model) string {
			return "Run all the rest (" + words.Count(m.steps-m.stepsOver, "step") + ") without asking?"
		},
	}, {
		Binding: keys("r", "retry", "r"), about: "Retry the step that failed", footer: footerLeft,
		refusal: needs("no failed step is waiting", event.AskFailure), do: choose(event.ChooseRetry),
		confirm: func(m *model) string { return "Retry " + m.askedAbout() + "?" },
	}, {
		Binding: keys("e", "extend", "e"), about: "Retry with twice the deadline", footer: footerLeft,
		refusal: unless("no wait has run out of time", func(m *model) bool { return m.asks(event.AskFailure) && m.question.Question.CanExtend }),
		do:      choose(event.ChooseExtend),
		confirm: func(m *model) string { return "Retry " + m.askedAbout() + " with twice the deadline?" },
	}, {
		Binding: keys("x", "skip node", "x"), about: "Go on without the worker that failed", footer: footerLeft,
		refusal: unless("no worker has failed", func(m *model) bool { return m.asks(event.AskFailure) && m.question.Question.CanSkip }),
		do:      choose(event.ChooseSkip),
		confirm: func(*model) string { return "Go on without it? If it is half done, it stays out as well." },
	}, {
		Binding: keys("y", "accept loss", "y"), about: "Consent to a loss", footer: footerLeft,
		refusal: needs("no loss is in question", event.AskLoss), do: choose(event.ChooseYes),
		confirm: func(*model) string { return "Let the drain destroy this? It cannot be undone." },
	}, {
		Binding: keys("n", "refuse", "n"), about: "Refuse a loss", footer: footerLeft,
		refusal: needs("no loss is in question", event.AskLoss), do: choose(event.ChooseNo),
	}, {
		Binding: keys("y", "trust", "y"), about: "Trust a host key", footer: footerLeft,
		refusal: needs("no host key is in question", event.AskHostKey), do: choose(event.ChooseYes),
		confirm: func(*model) string { return "Trust this host key?" },
	}, {
		Binding: keys("n", "refuse", "n"), about: "Refuse a host key", footer: footerLeft,
		refusal: needs("no host key is in question", event.AskHostKey), do: choose(event.ChooseNo),
	}, {
		Binding: keys("enter", "send", "enter"), about: "Send a password or passphrase", footer: footerLeft, whileTyping: true,
		refusal: needs("none is asked for", event.AskSecret),
		do:      func(m *model) { m.answer(event.Answer{Choice: event.ChooseYes, Secret: m.secret.Value()}) },
	}, {
		Binding: keys("esc", "decline", "esc"), about: "Decline to give one", footer: footerLeft, whileTyping: true,
		refusal: needs("none is asked for", event.AskSecret), do: choose(event.ChooseNo),
	}}
}

func runBindings() []binding {
	return []binding{{
		Binding: keys("p", "pause", "p"), about: "Ask again before the next step", footer: footerLeft,
		refusal: (*model).cannotPause, do: (*model).pause,
	}, {
		Binding: keys("q", "quit", "q"), about: "Leave, before consent or at the end", footer: footerRight,
		refusal: unless("the run is under way", func(m *model) bool { return !m.underWay() }), do: (*model).stop,
	}, {
		Binding: keys("q", "stop", "q"), about: "Stop, leaving no node half done", footer: footerRight,
		refusal: unless("nothing is left to stop", func(m *model) bool { return m.underWay() && !m.stopping }), do: (*model).stop,
		confirm: func(*model) string { return "Stop? A node in hand is put back or finished." },
	}, {
		Binding: keys("q", "abandon", "q"), about: "Abandon nodes where they are", footer: footerRight,
		refusal: unless("the run is not stopping", func(m *model) bool { return m.underWay() && m.stopping }), do: (*model).stop,
		confirm: func(*model) string { return "Abandon? A node may stay cordoned or half done." },
	}, {
		Binding: keys("ctrl+c", "quit", "ctrl+c"), about: "As q, without confirmation", whileTyping: true,
		do: (*model).stop,
	}, {
		Binding: keys("ctrl+z", "suspend", "ctrl+z"), about: "Suspend; bg goes on in plain lines", whileTyping: true,
		do: func(m *model) { m.leaving, m.suspending = true, true },
	}}
}

// watchBindings are those of someone who only looks on.
func watchBindings() []binding {
	return append([]binding{{
		Binding: keys("q", "detach", "q", "ctrl+c"), about: "Leave; the run goes on", footer: footerRight,
		do: func(m *model) { m.leaving = true },
	}}, viewBindings()...)
}
