package tui

import (
	"cmp"
	"slices"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

// draft is what the operator has changed since the plan was made. Nothing comes of it until the next preflight,
// so that choosing ten hosts costs one.
type draft struct {
	// toggled holds the hosts that are to be left out, or taken back.
	toggled map[*host]bool
	target  string
}

func (d draft) empty() bool { return len(d.toggled) == 0 && d.target == "" }

// choiceBindings change the run before consent. None changes the cluster.
func choiceBindings() []binding {
	return []binding{{
		Binding: keys("d", "decide losses", "d"), about: "Decide on each loss of pods or data", footer: footerLeft,
		refusal: unless("no loss lacks consent", func(m *model) bool { return m.options().Losses > 0 }), do: choose(event.ChooseLosses),
	}, {
		Binding: keys("f", "fix", "f"), about: "Preview the fix for the selected finding", footer: footerLeft,
		refusal: (*model).cannotFix, do: func(m *model) { m.answer(event.Answer{Choice: event.ChooseFix, Check: m.fixable(m.inFocus())}) },
	}, {
		Binding: keys("n", "not now", "n"), about: "Go back without the fix", footer: footerLeft,
		refusal: unless("no fix is previewed", func(m *model) bool { return m.options().Aside }), do: choose(event.ChooseNo),
	}, {
		Binding: keys("l", "leave out", "l"), about: "Leave the selected host out", footer: footerLeft,
		refusal: func(m *model) string { return m.cannotToggle(false) }, do: (*model).toggleHost,
	}, {
		Binding: keys("l", "take back", "l"), about: "Take it back in", footer: footerLeft,
		refusal: func(m *model) string { return m.cannotToggle(true) }, do: (*model).toggleHost,
	}, {
		Binding: keys("l", "leave hosts out", "l"), about: "List the plan by host, to leave some out", footer: footerLeft,
		refusal: unless("no plan is on show whose hosts can be chosen", func(m *model) bool { return m.showsPhases() && m.options().CanLeaveOut }),
		do:      func(m *model) { m.planByHost = true },
	}, {
		Binding: keys("t", "target", "t"), about: "Choose the next of the reachable versions", footer: footerLeft,
		refusal: unless("no other version is on offer", func(m *model) bool { return len(m.options().Targets) > 1 }), do: (*model).nextTarget,
	}}
}

func (m *model) options() event.Options {
	if m.question == nil || m.commands == nil {
		return event.Options{}
	}
	return m.question.Question.Options
}

// inFocus is the row that is open or selected, if one is.
func (m *model) inFocus() *host {
	switch m.overlay {
	case helpOverlay:
		return nil
	case detailOverlay:
		return m.opened
	}
	return m.selected()
}

// fixable returns the check of the row's worst finding that has a fix.
func (m *model) fixable(h *host) string {
	if h != nil && m.options().CanFix {
		for _, f := range h.findings {
			if f.Fixable {
				return f.Check
			}
		}
	}
	return ""
}

func (m *model) cannotFix() string {
	switch {
	case !m.options().CanFix:
		return "no fix can start from here"
	case m.screen != preflightScreen || m.inFocus() == nil:
		return "select a finding on the Preflight screen"
	case m.fixable(m.inFocus()) == "":
		return "nodelift has no fix for this row"
	}
	return ""
}

func (m *model) leavesOut(h *host) bool { return h.LeftOut != m.draft.toggled[h] }

func (m *model) cannotToggle(whenLeftOut bool) string {
	switch h := m.inFocus(); {
	case !m.options().CanLeaveOut:
		return "the hosts cannot be chosen now"
	case h == nil || h == m.cluster() || m.list() == checkList:
		return "select a host"
	case whenLeftOut && !m.leavesOut(h):
		return "the host is in the run"
	case !whenLeftOut && len(m.leftOut()) == len(m.run.Hosts)-1 && !m.leavesOut(h):
		return "it is the run's last host"
	case !whenLeftOut && m.leavesOut(h):
		return "the host is left out"
	}
	return ""
}

func (m *model) toggleHost() {
	switch h := m.inFocus(); {
	case m.draft.toggled[h]:
		delete(m.draft.toggled, h)
	case m.draft.toggled == nil:
		m.draft.toggled = map[*host]bool{h: true}
	default:
		m.draft.toggled[h] = true
	}
}

// leftOut includes the draft.
func (m *model) leftOut() (names []string) {
	for _, h := range m.preflightRows {
		if m.leavesOut(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

func (m *model) nextTarget() {
	options := m.options()
	i := slices.Index(options.Targets, cmp.Or(m.draft.target, options.Target))
	if m.draft.target = options.Targets[(i+1)%len(options.Targets)]; m.draft.target == options.Target {
		m.draft.target = ""
	}
}

// choiceLines says what is on offer besides the plan, and what has been chosen but not planned yet.
func (m *model) choiceLines(width int) (lines []string) {
	options := m.options()
	if len(options.Targets) > 0 {
		targets := slices.Clone(options.Targets)
		if i := slices.Index(targets, cmp.Or(m.draft.target, options.Target)); i >= 0 {
			targets[i] = inverse.Render("[" + targets[i] + "]")
		}
		lines = field(0, "Reachable", strings.Join(targets, gap), width)
	}
	lines = append(lines, field(0, "Left out", words.List(m.leftOut(), 3), width)...)
	if !m.draft.empty() {
		lines = append(lines, hang("", "Press c to check and plan with these choices.", strong, width)...)
	} else if options.Losses > 0 {
		lines = append(lines, paragraph("Press d to decide on what a drain would lose ("+words.Count(options.Losses, "question")+").", width)...)
	}
	return lines
}
