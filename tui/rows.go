package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/textinput"
)

// list is one of the lists of rows. Each keeps its own selection.
type list int

const (
	noList list = iota
	hostList
	checkList
	planList
	walkList
	listCount
)

// filter narrows every table.
type filter struct {
	search textinput.Model
	// typing is true while keys go to the search.
	typing bool
	// attention leaves only the rows that are worth a look.
	attention bool
}

func (f *filter) active() bool { return f.attention || f.search.Value() != "" }

func (f *filter) clear() {
	f.search.Reset()
	f.typing, f.attention = false, false
}

func (f *filter) String() string {
	var parts []string
	if f.attention {
		parts = append(parts, "only what needs attention")
	}
	if text := f.search.Value(); text != "" {
		parts = append(parts, "search: "+text)
	}
	return strings.Join(parts, "; ")
}

func (m *model) list() list {
	switch {
	case m.screen == preflightScreen && m.byCheck:
		return checkList
	case m.screen == preflightScreen:
		return hostList
	case m.screen == planScreen && m.planByHost:
		return planList
	case m.screen == walkScreen || m.screen == timelineScreen:
		return walkList
	}
	return noList
}

func (m *model) allRows() []*host {
	switch m.list() {
	case hostList:
		return m.preflightRows
	case checkList:
		return m.checkRows()
	case planList, walkList:
		return m.walkRows
	}
	return nil
}

// rows are those of the screen's table that pass the filter. They are worked out once for each change.
func (m *model) rows() []*host {
	if !m.filter.active() {
		return m.allRows()
	}
	if on := m.list(); m.filtered[on] == nil {
		terms := strings.Fields(strings.ToLower(m.filter.search.Value()))
		m.filtered[on] = slices.DeleteFunc(append([]*host{}, m.allRows()...), func(h *host) bool {
			return m.filter.attention && !h.needsAttention(on == walkList) || !h.matches(terms)
		})
	}
	return m.filtered[m.list()]
}

// selectedRow falls back on the first while the operator's choice is filtered out.
func (m *model) selectedRow() int { return max(0, slices.Index(m.rows(), m.selection[m.list()])) }

// selected is nil when there are no rows.
func (m *model) selected() *host {
	if rows := m.rows(); len(rows) > 0 {
		return rows[m.selectedRow()]
	}
	return nil
}

func (m *model) showsTable() bool { return m.overlay == noOverlay && m.list() != noList }

func (m *model) showsRows() bool { return m.showsTable() && m.selected() != nil }

func (m *model) showsPhases() bool {
	return m.screen == planScreen && m.overlay == noOverlay && !m.planByHost
}
