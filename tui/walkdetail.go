package tui

import (
	"fmt"
	"maps"
	"slices"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

const noStepsHere = "The plan has nothing for this host."

// walkDetail lists a host's steps, the current one in full. Focus is a little above that,
// or as far down as it takes to show a running command's latest line within the height.
func (m *model) walkDetail(h *host, width, height int) (lines []string, focus int) {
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
			if m.cramped() && len(s.pods) > 0 {
				focus = len(lines)
			}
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
		lines = append(append(lines, noteLines(s.notes, 2, width)...), m.commandLines(s, width, height)...)
		if s.printing() {
			focus = max(focus, len(lines)-height)
		}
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
		return slices.Concat(failure, podLines(s, width), diff)
	}
	lines := slices.Concat(failure, field(2, "Why", s.Why, width))
	if s.wait != nil {
		lines = append(lines, m.waitLines(s, 2, width)...)
	}
	return slices.Concat(lines, podLines(s, width), diff)
}

// podLines lists every pod that a drain waits for: those that something holds, and then those on their way.
func podLines(s *step, width int) []string {
	var held, stopping []string
	for _, ref := range slices.Sorted(maps.Keys(s.pods)) {
		if pod := s.pods[ref]; pod.Stopping {
			stopping = append(stopping, hang(gap+markRunning.String()+" ", pod.State, plain, width)...)
		} else {
			held = append(held, hang(gap+markWarning.String()+" ", pod.State, plain, width)...)
		}
	}
	if len(s.pods) == 0 {
		return nil
	}
	return slices.Concat(field(2, "Left", words.Count(len(s.pods), "pod"), width), held, stopping)
}

// commandLines shows the scripts that a step ran and what they printed. The open details have all of it.
// A pane has the ends, and as much of a running command's output as fits.
func (m *model) commandLines(s *step, width, height int) (lines []string) {
	const brief = 2
	for _, command := range s.commands {
		shown := func(text, prompt string, most int) []string {
			if m.overlay != noOverlay {
				return verbatim(text, prompt, plain, 2, width)
			}
			rows := verbatim(lastLines(text, most), prompt, plain, 2, width)
			return rows[max(0, len(rows)-most):]
		}
		switch {
		case command.Running && s.printing():
			lines = slices.Concat(lines, shown(command.Script, "$ ", brief), shown(command.Output, gap, max(height/2, brief)))
		case !m.cramped():
			lines = slices.Concat(lines, shown(command.Script, "$ ", brief), shown(command.Output, gap, brief))
			if command.ExitCode != 0 {
				lines = append(lines, verbatim(fmt.Sprint("exit status ", command.ExitCode), gap, alarm, 2, width)...)
			}
		}
	}
	return lines
}
