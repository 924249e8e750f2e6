package tui

import (
	"strings"

	"nodelift/internal/event"
)

const (
	pointer      = "› "
	minNameWidth = 10
	// A longer name is shortened before other columns give way.
	fairNameWidth = 20
	// Below this width a host's first role stands for all of them.
	allRolesWidth = 120
	readyCordoned = "yes, cordoned"
)

// columnWidths are measured as events arrive, so that a frame looks at its visible rows only.
type columnWidths struct {
	name, role, allRoles, version, ready, steps int
	// domain ends every host's name, and is left out where room is short.
	domain string
}

func measureHosts(hosts []event.Host) columnWidths {
	w := columnWidths{name: minNameWidth, role: len("ROLE"), version: len("VERSION"), ready: len("READY")}
	for i, h := range hosts {
		w.name = max(w.name, widthOf(h.Name))
		w.role = max(w.role, widthOf(firstRole(h)))
		w.allRoles = max(w.allRoles, w.role, widthOf(h.Role))
		if i == 0 {
			w.domain = fromDot(h.Name)
		}
		for !strings.HasSuffix(h.Name, w.domain) {
			w.domain = fromDot(w.domain[1:])
		}
	}
	if strings.Trim(w.domain, ".0123456789") == "" { // the end of an address
		w.domain = ""
	}
	return w
}

func firstRole(h event.Host) string {
	first, _, _ := strings.Cut(h.Role, ",")
	return first
}

func fromDot(name string) string {
	if i := strings.Index(name, "."); i >= 0 {
		return name[i:]
	}
	return ""
}

func (w *columnWidths) fitNode(node *event.Node) {
	w.version = max(w.version, widthOf(node.Version))
	if node.Cordoned {
		w.ready = len(readyCordoned)
	}
}

func (w *columnWidths) fitSteps(hosts []*host) {
	w.steps = len("STEPS")
	for _, h := range hosts {
		w.steps = max(w.steps, len(h.steps))
	}
}

// fairName is the room that names should get before a screen's own columns are laid out.
func (w columnWidths) fairName() int {
	return clamp(w.name-widthOf(w.domain), minNameWidth, fairNameWidth)
}

// besideName is the width of the shared columns other than the name, with their gaps.
func (w columnWidths) besideName() int {
	return widthOf(pointer+gap+w.roleCell("")) + w.version + w.ready + 2*len(gap)
}

// within shortens the names to the room that is left for them.
func (w columnWidths) within(room int) columnWidths {
	if w.name <= room {
		w.domain = ""
	} else {
		w.name = max(min(w.name-widthOf(w.domain), room), minNameWidth)
	}
	return w
}

func (w columnWidths) heading() string {
	return gap + fit("HOST", w.name) + gap + w.roleCell("ROLE") + fit("VERSION", w.version) + gap + fit("READY", w.ready) + gap
}

func (w columnWidths) shorten(name string) string {
	return clipMiddle(strings.TrimSuffix(name, w.domain), w.name)
}

func (w columnWidths) nameCell(h *host, selected bool) string {
	name := fit(w.shorten(h.label()), w.name)
	if selected {
		return strong.Render(pointer) + inverse.Render(name) + gap
	}
	return gap + name + gap
}

// roleCell is empty in a table that has given up the column.
func (w columnWidths) roleCell(role string) string {
	if w.role == 0 {
		return ""
	}
	return fit(role, w.role) + gap
}

// cells are the columns that both tables begin with.
func (w columnWidths) cells(h *host, selected bool) string {
	version, ready := "-", "-"
	switch {
	case h.node != nil:
		version, ready = h.node.Version, readiness(h.node)
	case h.IsNode:
		version, ready = markNoResult.String(), markNoResult.String()
	}
	role := h.Role
	if widthOf(role) > w.role {
		role = firstRole(h.Host)
	}
	return w.nameCell(h, selected) + w.roleCell(role) + fit(version, w.version) + gap + fit(ready, w.ready) + gap
}

func readiness(node *event.Node) string {
	ready := "yes"
	if !node.Ready {
		ready = alarm.Render("NO")
	}
	if node.Cordoned {
		ready += strings.TrimPrefix(readyCordoned, "yes")
	}
	return ready
}

// table draws the rows around the selection, in at most height lines.
func (m *model) table(width, height int) []string {
	layout := m.preflightTable
	switch {
	case m.screen == walkScreen:
		layout = m.walkTable
	case m.screen == timelineScreen:
		layout = m.timelineTable
	case m.screen == planScreen:
		layout = m.planTable
	case m.byCheck:
		layout = m.checkTable
	}
	columns := m.widths
	if width >= allRolesWidth {
		columns.role = columns.allRoles
	}
	heading, row := layout(columns, width)
	room := max(height-1-len(heading), 1)
	visible, which := window(m.rows(), m.selectedRow()-room/2, room)

	lines, selected := []string{rule(m.filter.String(), which, width)}, m.selected()
	for _, line := range heading {
		lines = append(lines, faint.Render(line))
	}
	for _, h := range visible {
		lines = append(lines, row(h, h == selected))
	}
	if selected == nil && m.filter.active() {
		lines = append(lines, gap+"No row matches.")
	}
	return lines
}
