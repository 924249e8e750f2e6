package tui

import (
	"maps"
	"slices"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// endPage says how the run ended, what to do next, and where each host was left.
func (m *model) endPage(width int) []string {
	mark, title := markFailed, "Failed"
	switch m.outcome.Result {
	case event.Succeeded:
		mark, title = markDone, "Done"
	case event.Stopped:
		mark, title = markAbandoned, "Stopped"
	case event.OutOfTime:
		mark, title = markWarning, "Out of time"
	case event.Blocked:
		title = "Blocked by preflight"
	case event.Busy:
		title = "Another run holds this cluster"
	case event.NeedsConsent, event.BadInput:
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
		field(2, "Changed", m.changes(), width),
		field(2, "Left", m.leftovers(), width),
		field(2, "Next", m.outcome.Next, width),
		field(2, "Report", m.reportCommand(), width),
		field(2, "Journal", m.outcome.Journal, width),
		noteLines(m.cluster().notes, 2, width),
		m.recapTable(width),
	)
}

// changes sums up the versions and files that are no longer as they were.
func (m *model) changes() string {
	moved := map[string]int{}
	for _, h := range m.preflightRows {
		if h.node != nil && h.node.Version != h.before {
			moved[h.before+" → "+h.node.Version]++
		}
	}
	var lines []string
	for _, versions := range slices.Sorted(maps.Keys(moved)) {
		lines = append(lines, versions+" on "+words.Count(moved[versions], "node"))
	}
	for _, file := range slices.Sorted(maps.Keys(m.changedFiles)) {
		lines = append(lines, file+" on "+words.Count(len(m.changedFiles[file]), "host"))
	}
	return strings.Join(lines, "\n")
}

// leftovers is what still wants the operator's eye.
func (m *model) leftovers() string {
	var lines, out, warned []string
	for _, h := range m.preflightRows {
		if h.node != nil && (h.node.Cordoned || !h.node.Ready) {
			out = append(out, h.Name)
		}
	}
	if len(out) > 0 {
		lines = append(lines, "Out of service: "+words.List(out, maxNamed))
	}
	if len(m.later) > 0 {
		lines = append(lines, "Versions not begun: "+strings.Join(m.later, ", "))
	}
	for _, f := range m.findings {
		if f.Severity == finding.Warning && f.Notable() && !slices.Contains(warned, f.Check) {
			warned = append(warned, f.Check)
		}
	}
	if len(warned) > 0 {
		lines = append(lines, "Preflight warned of: "+strings.Join(warned, ", "))
	}
	return strings.Join(lines, "\n")
}

func (m *model) reportCommand() string {
	if m.outcome.Journal == "" {
		return ""
	}
	return "nodelift report " + m.run.ID + " --html report.html"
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
			took = duration(recap.Took.Round(time.Second))
		}
		state := strings.ReplaceAll(string(recap.State), "-", " ")
		lines = append(lines, row(recapMark(recap.State).String(), columns.shorten(recap.Host), state, recap.Version, ready, took))
		lines = append(lines, hang(gap+gap, recap.Detail, plain, width)...)
	}
	return lines
}
