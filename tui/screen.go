package tui

// screen is one of the tabs. The end is a page of text, and so is the plan unless it is listed by host. The others are tables.
type screen int

const (
	preflightScreen screen = iota
	planScreen
	walkScreen
	timelineScreen
	endScreen
	screenCount
)

func (s screen) String() string { return [...]string{"Preflight", "Plan", "Run", "Timeline", "End"}[s] }

// overlay is a page that covers the screen until it is closed.
type overlay int

const (
	noOverlay overlay = iota
	detailOverlay
	helpOverlay
)

func (m *model) reached(s screen) bool {
	return [...]bool{true, m.plan != nil, m.phase >= 0, m.phase >= 0, m.outcome != nil}[s]
}

func (m *model) show(s screen) {
	m.screen, m.overlay = s, noOverlay
}

// neighbour is the nearest screen with something on it, going by +1 or -1 and wrapping round.
func (m *model) neighbour(by screen) screen {
	s := m.screen
	for {
		if s = (s + by + screenCount) % screenCount; m.reached(s) {
			return s
		}
	}
}

func (m *model) toggle(o overlay) {
	if m.overlay == o {
		o = noOverlay
	}
	m.overlay, m.overlayPosition, m.scrolled = o, 0, false
	if o == detailOverlay {
		m.opened = m.selected()
		_, m.overlayPosition = m.detail(m.opened, m.width-margin, m.pageHeight())
	}
}

// detail describes a row, and says which line should come first in a pane of that height.
func (m *model) detail(h *host, width, height int) (lines []string, focus int) {
	switch m.list() {
	case walkList:
		return m.walkDetail(h, width, height)
	case planList:
		return m.planDetail(h, width), 0
	case checkList:
		return m.checkDetail(h, width), 0
	}
	return m.preflightDetail(h, width), 0
}

// page is the text on show when no table is, and where the operator is in it.
func (m *model) page() (title string, lines []string, position *int) {
	width := m.width - margin
	switch m.overlay {
	case helpOverlay:
		return "Help", m.helpPage(width), &m.overlayPosition
	case detailOverlay:
		lines, focus := m.detail(m.opened, width, m.pageHeight())
		if !m.scrolled && m.list() == walkList && m.opened.current().printing() {
			m.overlayPosition = focus
		}
		return m.opened.label(), lines, &m.overlayPosition
	}
	if m.pages[m.screen] == nil {
		switch m.screen {
		case planScreen:
			m.pages[planScreen] = m.planPage(width)
		case endScreen:
			m.pages[endScreen] = m.endPage(width)
		}
	}
	return "", m.pages[m.screen], &m.position[m.screen]
}

// move shifts the selection, or scrolls the page.
func (m *model) move(by int) {
	if m.showsTable() {
		if rows := m.rows(); len(rows) > 0 {
			m.selection[m.list()], m.browsing = rows[clamp(m.selectedRow()+by, 0, len(rows)-1)], true
		}
		return
	}
	_, lines, position := m.page()
	bottom := len(lines) - m.pageHeight()
	*position, m.scrolled = clamp(clamp(*position, 0, bottom)+by, 0, bottom), true
}

// pageHeight is the body without the rule above it.
func (m *model) pageHeight() int { return m.bodyHeight(m.bottom()) - 1 }
