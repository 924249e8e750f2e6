package tui

import "math"

// viewBindings change only what is on show.
func viewBindings() []binding {
	const far = math.MaxInt32
	severalScreens := unless("there is no other screen yet", func(m *model) bool { return m.neighbour(+1) != m.screen })
	onTable := unless("no table is on show", (*model).showsTable)
	return []binding{{
		Binding: keys("tab", "next screen", "tab", "right"), about: "Next screen (also →)", footer: footerLeft,
		refusal: severalScreens, do: func(m *model) { m.show(m.neighbour(+1)) },
	}, {
		Binding: keys("shift+tab", "previous screen", "shift+tab", "left"), about: "Previous screen (also ←)",
		refusal: severalScreens, do: func(m *model) { m.show(m.neighbour(-1)) },
	}, {
		Binding: keys("enter", "details", "enter"), about: "Open the selected row's details", footer: footerLeft,
		refusal: unless("no row is selected", (*model).showsRows), do: func(m *model) { m.toggle(detailOverlay) },
	}, {
		Binding: keys("esc", "back", "esc"), about: "Close the details or the help", footer: footerLeft,
		refusal: unless("nothing is open", func(m *model) bool { return m.overlay != noOverlay }),
		do:      func(m *model) { m.show(m.screen) },
	}, {
		Binding: keys("esc", "show all", "esc"), about: "Clear the search and the filter", footer: footerLeft, whileTyping: true,
		refusal: unless("nothing is filtered out", func(m *model) bool { return m.filter.typing || m.filter.active() && m.showsTable() }),
		do:      func(m *model) { m.filter.clear() },
	}, {
		Binding: keys("enter", "done", "enter"), about: "End typing a search", footer: footerLeft, whileTyping: true,
		refusal: unless("none is being typed", func(m *model) bool { return m.filter.typing }), do: func(m *model) { m.filter.typing = false },
	}, {
		Binding: keys("v", "by check", "v"), about: "List preflight by check", footer: footerLeft,
		refusal: unless("the grid of hosts is not on show", func(m *model) bool { return m.showsTable() && m.list() == hostList }),
		do:      func(m *model) { m.byCheck = true },
	}, {
		Binding: keys("v", "by host", "v"), about: "List preflight by host", footer: footerLeft,
		refusal: unless("the list of checks is not on show", func(m *model) bool { return m.showsTable() && m.list() == checkList }),
		do:      func(m *model) { m.byCheck = false },
	}, {
		Binding: keys("v", "by host", "v"), about: "List the plan by host", footer: footerLeft,
		refusal: unless("the plan's phases are not on show", (*model).showsPhases), do: func(m *model) { m.planByHost = true },
	}, {
		Binding: keys("v", "by phase", "v"), about: "List the plan by phase", footer: footerLeft,
		refusal: unless("the plan's hosts are not on show", func(m *model) bool { return m.showsTable() && m.list() == planList }),
		do:      func(m *model) { m.planByHost = false },
	}, {
		Binding: keys("/", "search", "/"), about: "Search names, roles and findings", footer: footerLeft,
		refusal: onTable, do: func(m *model) { m.filter.typing = true },
	}, {
		Binding: keys("o", "only problems", "o"), about: "Filter: only warnings and worse, or nodes in hand or out of service", footer: footerLeft,
		refusal: onTable, do: func(m *model) { m.filter.attention = !m.filter.attention },
	}, {
		Binding: keys("↑", "up", "up", "k"), about: "Up (also k)", do: func(m *model) { m.move(-1) },
	}, {
		Binding: keys("↓", "down", "down", "j"), about: "Down (also j)", do: func(m *model) { m.move(+1) },
	}, {
		Binding: keys("pgup", "page up", "pgup", "b"), about: "A page up (also b)", do: func(m *model) { m.move(-m.pageHeight()) },
	}, {
		Binding: keys("pgdown", "page down", "pgdown", " "), about: "A page down (also space)", do: func(m *model) { m.move(m.pageHeight()) },
	}, {
		Binding: keys("home", "top", "home", "g"), about: "To the top (also g)", do: func(m *model) { m.move(-far) },
	}, {
		Binding: keys("end", "bottom", "end", "G"), about: "To the bottom (also G)", do: func(m *model) { m.move(far) },
	}, {
		Binding: keys("?", "help", "?"), about: "Keys and symbols", footer: footerRight, do: func(m *model) { m.toggle(helpOverlay) },
	}}
}
