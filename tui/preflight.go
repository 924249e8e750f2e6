package tui

import (
	"slices"
	"strings"

	"nodelift/internal/finding"
)

// preflightTable is the grid of hosts by checks, with each host's worst finding if there is room.
func (m *model) preflightTable(columns columnWidths, width int) (heading []string, row func(*host, bool) string) {
	const minSummary = 20
	grid := newGrid(m.run.Checks, m.notable, width-columns.besideName()-columns.fairName())
	if columns.besideName()+minNameWidth+grid.width > width {
		columns.role = 0
	}
	room := width - columns.besideName()
	columns = columns.within(room - grid.width)
	summaries := room-grid.width-columns.name >= minSummary

	shared := columns.heading()
	for _, line := range grid.heading[:len(grid.heading)-1] {
		heading = append(heading, spaces(widthOf(shared))+line)
	}
	heading = append(heading, shared+last(grid.heading))

	return heading, func(h *host, selected bool) string {
		if h == m.cluster() {
			return columns.nameCell(h, selected) + m.clusterSummary()
		}
		if m.leavesOut(h) {
			return columns.cells(h, selected) + faint.Render("left out")
		}
		var line strings.Builder
		line.WriteString(columns.cells(h, selected))
		for i, check := range grid.checks {
			line.WriteString(grid.mark(h, check).String() + spaces(grid.columns[i]-1))
		}
		if summaries && len(h.findings) > 0 && urgency(h.findings[0]) > 0 {
			line.WriteString(" " + headline(h.findings[0]))
		}
		return line.String()
	}
}

func headline(f finding.Finding) string {
	return findingMark(f).String() + " " + f.Check + ": " + f.Summary
}

func (m *model) clusterSummary() string {
	if findings := m.cluster().findings; len(findings) > 0 {
		return headline(findings[0])
	}
	return faint.Render(m.noFindings())
}

func (m *model) noFindings() string {
	if m.preflightDone {
		return "no findings"
	}
	return "waiting for results"
}

// preflightDetail gives every finding, worst first, with its evidence and remedy.
func (m *model) preflightDetail(h *host, width int) []string {
	var lines []string
	fixable := m.fixable(h)
	for _, f := range h.findings {
		lines = append(lines, findingLines(f, "", f.Check == fixable, width)...)
	}
	if h.LeftOut {
		return paragraph("The host is left out of this run, as if --limit did not select it.", width)
	}
	if len(lines) == 0 {
		lines = []string{faint.Render(m.noFindings())}
	}
	return append(lines, noteLines(h.notes, 0, width)...)
}

func findingLines(f finding.Finding, hosts string, fixOnOffer bool, width int) []string {
	mark, style, summary := findingMark(f), plain, f.Check+": "+f.Summary
	if f.Waived {
		summary += " (a blocker, but waived)"
	}
	if f.Notable() {
		style = strong
	}
	var fix string
	if fixOnOffer && f.Fixable {
		fix = "Press f to preview it, for every host that needs it."
	}
	return slices.Concat(
		hang(mark.String()+" "+fit(mark.word, len(markUnchecked.word)+1), summary, style, width),
		field(2, "On", hosts, width),
		field(2, "Fix", fix, width),
		memoryLines(f.Memory, 2, width),
		field(2, "Evidence", f.Evidence, width),
		field(2, "Remedy", f.Remedy, width),
	)
}

func noteLines(notes []string, indent, width int) []string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, field(indent, "Note", note, width)...)
	}
	return lines
}
