package tui

import (
	"cmp"
	"slices"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"nodelift/internal/event"
)

// These two answer the question that an armed binding asks.
var (
	confirmKey = keys("enter", "confirm", "enter")
	cancelKey  = keys("esc", "cancel", "esc")
)

func newInput() textinput.Model {
	input := textinput.New()
	input.KeyMap.Paste.SetEnabled(false)
	input.Cursor.SetMode(cursor.CursorStatic)
	input.Focus()
	return input
}

func newSecretInput() textinput.Model {
	input := newInput()
	input.EchoMode = textinput.EchoNone // as ssh and sudo do: the length is a secret too
	return input
}

func (m *model) input(msg tea.KeyMsg) {
	// A held key arrives as one message over a slow link. Any other burst of text matches no binding.
	if held := len(msg.Runes) > 1 && len(slices.Compact(slices.Clone(msg.Runes))) == 1; held && !msg.Paste {
		for range msg.Runes {
			m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[:1]})
		}
		return
	}
	m.press(msg)
}

func (m *model) press(msg tea.KeyMsg) {
	armed := m.armed
	m.armed, m.notice = nil, ""
	if armed != nil && key.Matches(msg, confirmKey, cancelKey) {
		if key.Matches(msg, confirmKey) && m.applies(armed) {
			armed.do(m)
		}
		return
	}

	var refused string
	for i := range m.bindings {
		switch b := &m.bindings[i]; {
		case !key.Matches(msg, b.Binding):
		case !m.applies(b):
			if !b.whileTyping {
				refused = cmp.Or(refused, b.Help().Key+" does nothing now: "+m.refusal(b)+".")
			}
		case b.confirm != nil:
			m.armed = b
			return
		default:
			b.do(m)
			return
		}
	}
	switch {
	case m.asks(event.AskSecret):
		m.secret, _ = m.secret.Update(msg)
	case m.filter.typing:
		m.filter.search, _ = m.filter.search.Update(msg)
	default:
		m.notice = refused
	}
}

func (m *model) applies(b *binding) bool { return m.refusal(b) == "" }

func (m *model) refusal(b *binding) string {
	switch {
	case m.asks(event.AskSecret) && !b.whileTyping:
		return "a secret is being typed"
	case m.filter.typing && !b.whileTyping:
		return "a search is being typed"
	case m.tooSmall() && b.confirm != nil:
		return "the terminal is too small to show the question"
	case b.refusal == nil:
		return ""
	}
	return b.refusal(m)
}

// forgetInput makes sure that keys meant for one question never answer the next.
func (m *model) forgetInput() {
	m.armed, m.notice = nil, ""
	m.secret.Reset()
}
