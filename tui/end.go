package tui

import (
	"slices"
	"strings"

	"nodelift/internal/event"
)

// endPage says how the run ended, what to do next, and where each host was left.
func (m *model) endPage(width int) []string {
	mark, title := markFailed, "Failed"
	switch m.outcome.Result {
	case event.Succeeded:
		mark, title = markDone, "Done"
	case event.Stopped:
		mark, title = markAbandoned, "Stopped"
	case event.Blocked:
		title = "Blocked by preflight"
	case event.Busy:
		title = "Another run holds this cluster"
	case event.NeedsConsent:
		mark, title = markWarning, "Not started"
	}
	title += " after " + duration(m.now.Sub(m.started)) + "."
	if !m.outcome.Changed {
		title += " Nothing was changed."
	}
	return slices.Concat(
		hang(mark.String()+" ", title, strong, width),
		hang(gap, m.verdict, plain, width),
		[]string{""},
		field(2, "Next", m.outcome.Next, width),
		field(2, "Journal", m.outcome.Journal, width),
		noteLines(m.cluster().notes, 2, width),
		m.recapTable(width),
	)
}

// recapOrder puts the hosts that need the operator first.
var recapOrder = []event.HostState{event.HostFailed, event.HostStopped, event.HostNotStarted, event.HostFinished, event.HostUnchanged}

func recapMark(state event.HostState) mark {
	switch state {
	case event.HostFailed:
		return markFailed
	case event.HostStopped:
		return markAbandoned
	case event.HostFinished:
		return markDone
	case event.HostUnchanged:
		return markSkipped
	}
	return markPending
}

func (m *model) recapTable(width int) []string {
	if len(m.outcome.Hosts) == 0 {
		return nil
	}
	const stateWidth, tookWidth = len(event.HostNotStarted), 6
	columns := m.widths.within(width / 3)
	row := func(symbol, name, state, version, ready, took string) string {
		return symbol + " " + strings.Join([]string{
			fit(name, columns.name), fit(state, stateWidth), fit(version, columns.version), fit(ready, columns.ready), fit(took, tookWidth),
		}, gap)
	}

	lines := []string{"", faint.Render(row(" ", "HOST", "STATE", "VERSION", "READY", "TOOK"))}
	for _, recap := range slices.SortedStableFunc(slices.Values(m.outcome.Hosts), func(a, b event.Recap) int {
		return slices.Index(recapOrder, a.State) - slices.Index(recapOrder, b.State)
	}) {
		var ready, took string
		if h := m.hosts[recap.Host]; h != nil && h.node != nil {
			ready = readiness(h.node)
		}
		if recap.Took > 0 {
			took = duration(recap.Took)
		}
		state := strings.ReplaceAll(string(recap.State), "-", " ")
		lines = append(lines, row(recapMark(recap.State).String(), columns.shorten(recap.Host), state, recap.Version, ready, took))
		lines = append(lines, hang(gap+gap, recap.Detail, plain, width)...)
	}
	return lines
}
