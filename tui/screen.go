package tui

// screen is one of the tabs. Preflight and the walk are tables of hosts, the others pages of text.
type screen int

const (
	preflightScreen screen = iota
	planScreen
	walkScreen
	endScreen
	screenCount
)

func (s screen) String() string { return [...]string{"Preflight", "Plan", "Run", "End"}[s] }

// overlay is a page that covers the screen until it is closed.
type overlay int

const (
	noOverlay overlay = iota
	detailOverlay
	helpOverlay
)

func (m *model) reached(s screen) bool {
	return [...]bool{true, m.plan != nil, m.phase >= 0, m.outcome != nil}[s]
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
	m.overlay, m.overlayPosition = o, 0
	if o == detailOverlay {
		_, m.overlayPosition = m.detail(m.width - margin)
	}
}

// rows are the hosts of the screen's table, if it has one.
func (m *model) rows() []*host {
	return [screenCount][]*host{preflightScreen: m.preflightRows, walkScreen: m.walkRows}[m.screen]
}

func (m *model) selected() *host { return m.rows()[m.position[m.screen]] }

func (m *model) showsTable() bool { return m.overlay == noOverlay && len(m.rows()) > 0 }

// detail describes the selected host, and says which line matters most.
func (m *model) detail(width int) (lines []string, focus int) {
	if m.screen == walkScreen {
		return m.walkDetail(m.selected(), width)
	}
	return m.preflightDetail(m.selected(), width), 0
}

// page is the text on show when no table is, and where the operator is in it.
func (m *model) page() (title string, lines []string, position *int) {
	width := m.width - margin
	switch m.overlay {
	case helpOverlay:
		return "Help", m.helpPage(width), &m.overlayPosition
	case detailOverlay:
		lines, _ = m.detail(width)
		return m.selected().label(), lines, &m.overlayPosition
	}
	if m.pages[m.screen] == nil {
		switch m.screen {
		case planScreen:
			m.pages[planScreen] = planPage(m.plan, width)
		case endScreen:
			m.pages[endScreen] = m.endPage(width)
		}
	}
	return "", m.pages[m.screen], &m.position[m.screen]
}

// move shifts the selection, or scrolls the page.
func (m *model) move(by int) {
	if m.showsTable() {
		m.position[m.screen] = clamp(m.position[m.screen]+by, 0, len(m.rows())-1)
		m.browsing = true
		return
	}
	_, lines, position := m.page()
	last := len(lines) - m.pageHeight()
	*position = clamp(clamp(*position, 0, last)+by, 0, last)
}

// pageHeight is the body without the rule above it.
func (m *model) pageHeight() int { return m.bodyHeight(m.bottom()) - 1 }
