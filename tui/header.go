package tui

import (
	"cmp"
	"fmt"
	"strings"

	"nodelift/internal/words"
)

// header says which cluster this is, where it is going and how far it has come.
func (m *model) header() []string {
	width := m.width - margin
	title := strings.TrimSpace("nodelift "+m.run.Operation) + gap
	platform, versions, clock := m.run.Platform+" ", strong.Render(m.versions()), m.times()
	room := width - widthOf(gap+versions+gap+clock)
	if widthOf(title+m.run.Cluster+platform) > room {
		title = ""
	}
	if widthOf(m.run.Cluster+platform) > room {
		platform = ""
	}
	cluster := clipMiddle(m.run.Cluster, max(room, minNameWidth))

	tabs, progress := m.tabs(), m.progress()
	phase := clip(m.phaseName(), width-widthOf(tabs+gap+gap+progress))
	return indented([]string{
		spread(title+strong.Render(cluster)+gap+platform+versions, clock, width),
		spread(tabs, strings.TrimRight(strong.Render(phase)+gap+progress, " "), width),
	})
}

func (m *model) versions() string {
	if m.run.To == "" || m.run.To == m.run.From {
		return m.run.From
	}
	if m.run.Operation == "fix" {
		return m.run.From + ", ahead of " + m.run.To
	}
	versions := cmp.Or(m.run.From, "?") + " → " + m.run.To
	if len(m.later) > 0 {
		versions += " (→ " + last(m.later) + ")"
	}
	return versions
}

// times is the time so far and, once the run has a pace, the time left of its plan.
func (m *model) times() string {
	clock := duration(m.now.Sub(m.started))
	if left, known := m.estimate.Left(m.now); known {
		clock += ", " + strong.Render(words.Roughly(left)+" left")
	}
	return clock
}

func (m *model) tabs() string {
	var tabs strings.Builder
	for s := range screenCount {
		switch {
		case s == m.screen:
			tabs.WriteString(inverse.Render("[" + s.String() + "]"))
		case m.reached(s):
			tabs.WriteString(" " + s.String() + " ")
		}
	}
	return tabs.String()
}

func (m *model) phaseName() string {
	switch {
	case m.outcome != nil:
		return string(m.outcome.Result)
	case m.stopping:
		return "stopping"
	case m.phase >= 0:
		return fmt.Sprintf("%d/%d %s", m.phase+1, len(m.plan.Phases), m.plan.Phases[m.phase].Name)
	case m.preflightDone:
		return "preflight done"
	}
	return "preflight"
}

func (m *model) progress() string {
	done, total, unit := m.stepsOver, m.steps, "steps"
	if m.phase < 0 {
		done, total, unit = m.hostsChecked(), len(m.run.Hosts), "hosts"
	}
	if total == 0 {
		return ""
	}
	cells := m.width / 10
	filled := cells * done / total
	bar := good.Render(strings.Repeat("█", filled)) + faint.Render(strings.Repeat("░", cells-filled))
	return fmt.Sprintf("%s %d/%d %s", bar, done, total, unit)
}

func (m *model) hostsChecked() int {
	n := 0
	for _, h := range m.preflightRows[1:] {
		if m.preflightDone || len(h.findings) > 0 {
			n++
		}
	}
	return n
}
