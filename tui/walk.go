package tui

import (
	"slices"
	"strings"

	"nodelift/internal/event"
)

// walkTable shows each host's place in its steps: a symbol a step, and the current one in words.
func (m *model) walkTable(width int) (heading []string, row func(*host, bool) string) {
	const statusWidth = 19
	columns := m.widths
	columns.ready = len(readyCordoned) // every node will be, and the columns should not move then
	room := width - columns.besideName() - len(gap) - statusWidth
	strip := clamp(room-columns.fairName(), len("STEPS"), columns.steps)
	columns = columns.within(room - strip)

	return []string{columns.heading() + fit("STEPS", strip) + gap + "NOW"}, func(h *host, selected bool) string {
		return columns.cells(h, selected) + fit(stepStrip(h, strip), strip) + gap + m.status(h)
	}
}

// stepStrip shows the steps around the current one if not all fit.
func stepStrip(h *host, width int) string {
	at := len(h.steps)
	if current := h.current(); current != nil {
		at = slices.Index(h.steps, current)
	}
	visible, _ := window(h.steps, at-width/2, width)
	var strip strings.Builder
	for _, s := range visible {
		strip.WriteString(s.status.mark().String())
	}
	return strip.String()
}

func (m *model) status(h *host) string {
	s := h.current()
	switch {
	case len(h.steps) == 0:
		return faint.Render("nothing to do")
	case s == nil:
		return good.Render("done")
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
	}
	return faint.Render("queued")
}

func (m *model) proposes(h *host, s *step) bool {
	return m.asks(event.AskStep) && s == h.step(m.phase, m.question.Step) && (m.question.Host == "" || m.question.Host == h.Name)
}

// walkDetail lists a host's steps, the current one in full. Focus is the line of the step before that.
func (m *model) walkDetail(h *host, width int) (lines []string, focus int) {
	const timeWidth = 8
	idWidth := 0
	for _, s := range h.steps {
		idWidth = max(idWidth, widthOf(s.ID))
	}
	current, previous := h.current(), 0
	for _, s := range h.steps {
		style, took := plain, ""
		switch s.status {
		case stepPending:
		case stepSkipped:
			took = markSkipped.word
		default:
			took = duration(s.elapsed(m.now))
		}
		label := s.status.mark().String() + " " + fit(s.ID, idWidth) + gap + faint.Render(fit(took, timeWidth))
		if s == current {
			style, focus = strong, previous
		}
		previous = len(lines)
		lines = append(lines, hang(label, s.What, style, width)...)
		if s == current {
			lines = append(lines, m.currentStepLines(h, s, width)...)
		}
		lines = append(lines, noteLines(s.notes, 2, width)...)
	}
	if len(h.steps) == 0 {
		lines = []string{"The plan has nothing for this host."}
	}
	return append(lines, noteLines(h.notes, 0, width)...), focus
}

func (m *model) currentStepLines(h *host, s *step, width int) []string {
	failure, diff := field(2, "Failure", s.failure, width), diffLines(s.Diff, 2, width)
	// A pane between the table and the panel has no room to repeat the panel.
	if m.overlay == noOverlay && m.width < sideBySideWidth {
		if m.asks(event.AskFailure) && h == m.hostInQuestion() {
			failure = nil
		}
		return append(failure, diff...)
	}
	lines := slices.Concat(failure, field(2, "Why", s.Why, width))
	if s.wait != nil {
		lines = append(lines, m.waitLines(s, 2, width)...)
	}
	return append(lines, diff...)
}
