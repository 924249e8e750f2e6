package tui

import (
	"fmt"
	"slices"
	"strings"
)

const (
	defaultWidth, defaultHeight = 80, 24
	minWidth, minHeight         = 60, 16
	headerHeight                = 2
	// From this width on, the detail pane is beside the table instead of below it.
	sideBySideWidth = 180
	// margin is one cell on each side of text.
	margin = 2
)

func (m *model) tooSmall() bool { return m.width < minWidth || m.height < minHeight }

func (m *model) View() string {
	var lines []string
	if m.tooSmall() {
		interrupt := "stops it"
		if m.commands == nil {
			interrupt = "detaches"
		}
		lines = paragraph(fmt.Sprintf("nodelift needs %dx%d; this terminal is %dx%d. The run is not affected. Ctrl-C %s.",
			minWidth, minHeight, m.width, m.height, interrupt), m.width)
	} else {
		bottom := m.bottom()
		lines = slices.Concat(m.header(), m.body(m.bodyHeight(bottom)), bottom)
	}
	lines = block(lines, m.height)
	for i, line := range lines {
		lines[i] = clip(line, m.width)
	}
	return strings.Join(lines, "\n")
}

// bottom is the same on every screen: what the run is doing or asking, and the keys.
func (m *model) bottom() []string { return append(m.panel(), m.footer()...) }

func (m *model) bodyHeight(bottom []string) int { return m.height - headerHeight - len(bottom) }

func (m *model) body(height int) []string {
	switch {
	case !m.showsTable():
		title, lines, position := m.page()
		return block(pane(title, lines, *position, "", m.width, height), height)
	case m.screen == timelineScreen:
		return block(m.table(m.width, height), height)
	case m.width >= sideBySideWidth:
		left := m.width * 3 / 5
		lines := block(m.table(left-1, height), height)
		for i, line := range block(m.detailPane(m.width-left-1, height), height) {
			divider := "│"
			if i == 0 {
				divider = "┬"
			}
			lines[i] = fit(lines[i], left-1) + faint.Render(divider) + line
		}
		return lines
	}
	const minTable, minDetail = 7, 5
	if height < minTable+minDetail {
		return block(m.table(m.width, height), height)
	}
	// Going by the terminal's height keeps the table still while the panel below changes size.
	table := m.table(m.width, min(m.height/2, height-minDetail))
	return block(append(table, m.detailPane(m.width, height-len(table))...), height)
}

func (m *model) detailPane(width, height int) []string {
	h := m.selected()
	if h == nil {
		return nil
	}
	lines, focus := m.detail(h, width-margin, height-1)
	return pane(h.label(), lines, focus, "enter for more", width, height)
}

// pane is a rule over as many lines as fit, from top on.
func pane(title string, lines []string, top int, more string, width, height int) []string {
	visible, hint := window(lines, top, height-1)
	if hint != "" && more != "" {
		hint = more
	}
	if title != "" {
		title = strong.Render(title)
	}
	return append([]string{rule(title, hint, width)}, indented(visible)...)
}

// window returns the items that fit and, if that is not all, which they are.
func window[T any](items []T, top, height int) (visible []T, which string) {
	height = max(height, 0)
	if len(items) <= height {
		return items, ""
	}
	top = clamp(top, 0, len(items)-height)
	return items[top : top+height], fmt.Sprintf("%d-%d of %d ↑↓", top+1, top+height, len(items))
}

func indented(lines []string) []string {
	shifted := make([]string, len(lines))
	for i, line := range lines {
		shifted[i] = " " + line
	}
	return shifted
}
