package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"nodelift/internal/event"
)

const noStepsHere = "The plan has nothing for this host."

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
	case h.heldBack != "":
		return "held: " + h.heldBack
	}
	return faint.Render("queued")
}

func (m *model) proposes(h *host, s *step) bool {
	return m.asks(event.AskStep) && s == h.step(m.phase, m.question.Step) && (m.question.Host == "" || m.question.Host == h.Name)
}

// walkDetail lists a host's steps, the current one in full. Focus is a little above that.
func (m *model) walkDetail(h *host, width int) (lines []string, focus int) {
	const timeWidth = 8
	lead := m.height / 8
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
			style, focus = strong, max(previous, len(lines)-lead)
		}
		previous = len(lines)
		what := s.What
		if m.cramped() {
			what = clip(what, min(width-widthOf(label), maxProse))
		}
		lines = append(lines, hang(label, what, style, width)...)
		if s == current {
			lines = append(lines, m.currentStepLines(h, s, width)...)
		}
		lines = append(append(lines, noteLines(s.notes, 2, width)...), m.commandLines(s, width)...)
	}
	if len(h.steps) == 0 {
		lines = []string{noStepsHere}
	}
	return append(lines, noteLines(h.notes, 0, width)...), focus
}

// cramped is true while the details have only the pane between the table and the panel.
func (m *model) cramped() bool { return m.overlay == noOverlay && m.width < sideBySideWidth }

func (m *model) currentStepLines(h *host, s *step, width int) []string {
	failure, diff := field(2, "Failure", s.failure, width), diffLines(s.Diff, 2, width)
	if m.cramped() { // no room to repeat the panel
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

// commandLines shows the scripts that a step ran and what they printed: all of it in the open details, and the ends beside the table.
func (m *model) commandLines(s *step, width int) (lines []string) {
	if m.cramped() {
		return nil
	}
	const brief = 2
	for _, command := range s.commands {
		script, output := quoted(command.Script, "$ ", plain, width), quoted(command.Output, "  ", faint, width)
		if m.overlay == noOverlay {
			script, output = script[max(0, len(script)-brief):], output[max(0, len(output)-brief):]
		}
		if lines = slices.Concat(lines, script, output); command.ExitCode != 0 {
			lines = append(lines, quoted(fmt.Sprint("exit status ", command.ExitCode), "  ", alarm, width)...)
		}
	}
	return lines
}

func quoted(text, prompt string, style lipgloss.Style, width int) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, verbatim(prompt+line, style, 2, width)...)
	}
	return lines
}
