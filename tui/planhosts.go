package tui

import (
	"slices"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

// planTable is the plan by host, in the order of their turns.
func (m *model) planTable(columns columnWidths, width int) (heading []string, row func(*host, bool) string) {
	const minSummary = 26
	columns = columns.within(width - columns.besideName() - minSummary)
	return []string{columns.heading() + "PLAN"}, func(h *host, selected bool) string {
		return columns.cells(h, selected) + m.planSummary(h)
	}
}

func (m *model) planSummary(h *host) string {
	switch {
	case m.leavesOut(h):
		return "left out"
	case h.LeftOut:
		return "taken back"
	case len(h.steps) == 0:
		return faint.Render("nothing to do")
	}
	var phases []string
	for _, s := range h.steps {
		phases = append(phases, m.plan.Phases[s.phase].Name)
	}
	return words.Count(len(h.steps), "step") + ": " + strings.Join(slices.Compact(phases), ", ")
}

// planDetail gives one host's part of the plan.
func (m *model) planDetail(h *host, width int) []string {
	if len(h.steps) == 0 {
		return []string{noStepsHere}
	}
	steps := make([]event.Step, len(h.steps))
	for i, s := range h.steps {
		steps[i] = s.Step
	}
	return stepList(steps, width)
}
