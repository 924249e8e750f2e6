package tui

import (
	"strings"
	"time"
	"unicode/utf8"

	"nodelift/internal/timeline"
)

// timelineTable has a bar for each host, from the start of the work to now.
func (m *model) timelineTable(columns columnWidths, width int) (heading []string, row func(*host, bool) string) {
	const outWidth = len("12m34s")
	columns = columns.within(max(columns.fairName(), width/4))
	cells := width - widthOf(pointer) - columns.name - outWidth - 2*len(gap) - 1
	axis := spread(m.timeline.Start.Format(time.TimeOnly), m.now.Format(time.TimeOnly), cells)
	heading = []string{gap + timeline.Legend, gap + fit("HOST", columns.name) + gap + axis + gap + "OUT"}

	return heading, func(h *host, selected bool) string {
		var out string
		if lane := m.timeline.Lane(h.Name); len(lane.Outages) > 0 {
			out = duration(lane.OutOfService(m.now))
		}
		return columns.nameCell(h, selected) + paintBar(m.timeline.Bar(h.Name, m.now, cells)) + gap + out
	}
}

// paintBar styles each run of like cells at once.
func paintBar(bar string) string {
	var painted strings.Builder
	for bar != "" {
		cell, _ := utf8.DecodeRuneInString(bar)
		rest, style := strings.TrimLeft(bar, string(cell)), active
		switch cell {
		case timeline.Idle:
			style = faint
		case timeline.Failed:
			style = alarm
		}
		painted.WriteString(style.Render(bar[:len(bar)-len(rest)]))
		bar = rest
	}
	return painted.String()
}
