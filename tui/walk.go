package tui

import (
	"fmt"
	"strings"

	"nodelift/internal/event"
)

// walkTable shows each host's place in its steps: a symbol a step, and the current one in words.
// Where room is short the role goes first, and then the symbols give way to a count.
func (m *model) walkTable(columns columnWidths, width int) (heading []string, row func(*host, bool) string) {
	const statusWidth = 19
	columns.ready = len(readyCordoned) // every node will be, and the columns should not move then
	roomForName := func() int { return width - columns.besideName() - columns.steps - len(gap) - statusWidth }
	place := stepSymbols
	if roomForName() < columns.fairName() {
		columns.role = 0
	}
	if roomForName() < columns.fairName() {
		place, columns.steps = stepCount, len("STEPS")
	}
	columns = columns.within(roomForName())

	return []string{columns.heading() + fit("STEPS", columns.steps) + gap + "NOW"}, func(h *host, selected bool) string {
		return columns.cells(h, selected) + fit(place(h), columns.steps) + gap + m.status(h)
	}
}

func stepSymbols(h *host) string {
	var symbols strings.Builder
	for _, s := range h.steps {
		symbols.WriteString(s.status.mark().String())
	}
	return symbols.String()
}

func stepCount(h *host) string {
	if len(h.steps) == 0 {
		return ""
	}
	over := 0
	for _, s := range h.steps {
		if s.over() {
			over++
		}
	}
	return fmt.Sprintf("%d/%d", over, len(h.steps))
}

func (m *model) status(h *host) string {
	s := h.current()
	switch {
	case h.LeftOut:
		return faint.Render("left out")
	case len(h.steps) == 0:
		return faint.Render("nothing to do")
	case s == nil:
		return "done"
	case s.status == stepRunning:
		return strong.Render(s.ID) + " " + duration(s.elapsed(m.now))
	case s.atWork():
		return strong.Render(s.ID) + " waits"
	case s.status == stepFailed:
		return alarm.Render("FAILED " + s.ID)
	case s.status == stepAbandoned:
		return strong.Render("stopped in " + s.ID)
	case m.proposes(h, s):
		return strong.Render("next: " + s.ID)
	case h.inHand:
		return strong.Render(s.ID)
	case m.outcome != nil:
		return "not done"
	case h.heldBack != "":
		return "held: " + h.heldBack
	}
	return faint.Render("queued")
}

func (m *model) proposes(h *host, s *step) bool {
	return m.asks(event.AskStep) && s == h.step(m.phase, m.question.Step) && (m.question.Host == "" || m.question.Host == h.Name)
}
