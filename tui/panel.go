package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// walkPanelHeight holds a wait or a proposed step, so that the screen stays still from one to the next.
const walkPanelHeight = 4

// panel says what the run is asking or doing. It is on every screen, so that no question goes unseen.
func (m *model) panel() []string {
	width := m.width - margin
	var title, hint string
	var lines []string
	switch {
	case m.outcome != nil:
		return []string{rule("", "", m.width)}
	case m.question != nil:
		title, lines = m.questionPanel(width)
		if hint = inverse.Render(" waiting for you "); m.commands == nil {
			hint = inverse.Render(" waiting for its operator ")
		}
	case m.consented:
		if title, lines = m.checkingPanel(width); m.plan != nil {
			title, lines = m.activityPanel(width)
		}
		if m.stopping {
			hint = inverse.Render(" stopping: nothing new starts ")
		} else if m.pausing {
			hint = inverse.Render(" pausing after this step ")
		}
	default:
		title, lines = m.checkingPanel(width)
	}

	if limit := m.height/2 - 2; len(lines) > limit {
		omitted := ellipsis + " " + words.Count(len(lines)-limit+1, "more line")
		if m.consented || m.asks(event.AskLoss) {
			omitted += " in the host's details"
		}
		// The end of a failure is where the service's own words are.
		lines = slices.Concat(lines[:limit/2], []string{faint.Render(omitted)}, lines[len(lines)-(limit-1)/2:])
	}
	if m.phase >= 0 {
		lines = block(lines, max(len(lines), walkPanelHeight))
	}
	return append([]string{rule(strong.Render(title), hint, m.width)}, indented(lines)...)
}

func (m *model) checkingPanel(width int) (title string, lines []string) {
	return "Checking", paragraph(cmp.Or(m.latestNote, "Preflight only looks; it changes nothing."), width)
}

func (m *model) questionPanel(width int) (title string, lines []string) {
	asked := m.question
	message := paragraph(asked.Message, width)
	switch asked.Question.Kind {
	case event.AskSecret:
		return "Password or passphrase", append(message, m.secret.View()+faint.Render("typing is not shown"))
	case event.AskHostKey:
		return strings.TrimSpace("Unknown host key " + asked.Host), message
	case event.AskBlocked:
		return "Blocked", m.beforeConsent(message, width)
	case event.AskLoss:
		return "Consent to a loss", message
	case event.AskPlan:
		if m.plan != nil && len(m.plan.Phases) == 0 {
			message = paragraph("There is nothing to do on the hosts that are in the run.", width)
		} else if m.screen != planScreen {
			message = paragraph("Nothing blocks. Press tab to read the plan; only there can it be started.", width)
		}
		return "Ready to start", m.beforeConsent(message, width)
	case event.AskStep:
		proposed := asked.Question.Step
		return "Next: " + m.askedAbout(), append(field(0, "What", proposed.What, width), field(0, "Why", proposed.Why, width)...)
	case event.AskFailure:
		return "Failed: " + m.askedAbout(), m.failureLines(width)
	}
	return "Question", message
}

func (m *model) beforeConsent(message []string, width int) []string {
	if !m.draft.empty() {
		message = nil
	}
	return slices.Concat([]string{m.tally()}, message, m.choiceLines(width))
}

func (m *model) failureLines(width int) []string {
	var failure string
	if h := m.hostInQuestion(); h != nil && h.current() != nil {
		failure = h.current().failure
	}
	cross := markFailed.String() + " "
	if strings.Contains(m.question.Message, failure) {
		return hang(cross, m.question.Message, plain, width)
	}
	return append(hang(cross, failure, plain, width), paragraph(m.question.Message, width)...)
}

// tally counts the findings, and doubles as the legend of the grid.
func (m *model) tally() string {
	var counts []string
	for _, severity := range []finding.Severity{finding.Blocker, finding.Warning, finding.Planned, finding.OK} {
		n, mark := finding.Count(m.findings, severity), findingMark(finding.Finding{Severity: severity})
		switch {
		case n == 0:
		case severity == finding.Planned:
			counts = append(counts, fmt.Sprintf("%s %d for the run to mend", mark, n))
		case severity == finding.OK:
			counts = append(counts, fmt.Sprintf("%s %d ok", mark, n))
		default:
			counts = append(counts, mark.String()+" "+words.Count(n, mark.word))
		}
	}
	return strings.Join(counts, "   ")
}

// activityPanel follows the selected host if it is busy, and otherwise the first that is.
func (m *model) activityPanel(width int) (title string, lines []string) {
	shown, busy := m.selection[walkList], 0
	if shown == nil || !shown.busy() {
		shown = m.firstBusy()
	}
	if shown == nil {
		return "Running", paragraph(m.latestNote, width)
	}
	for _, h := range m.walkRows {
		if h.busy() {
			busy++
		}
	}
	s := shown.current()
	title = "Running: " + s.ID + " on " + shown.label()
	if busy > 1 {
		title += fmt.Sprintf(" (+%d more)", busy-1)
	}
	if s.wait != nil {
		return title, append(m.waitLines(s, 0, width), field(0, "Note", clip(last(s.notes), width-fieldNameWidth), width)...)
	}
	return title, slices.Concat(
		field(0, "What", s.What, width),
		field(0, "Time", duration(s.elapsed(m.now))+" so far", width),
		field(0, "Note", last(s.notes), width),
	)
}

func (m *model) waitLines(s *step, indent, width int) []string {
	clock := fmt.Sprintf("%s so far; gives up in %s, at %s",
		duration(m.now.Sub(s.wait.Since)), duration(s.wait.Deadline.Sub(m.now)), s.wait.Deadline.Format(time.TimeOnly))
	return slices.Concat(
		field(indent, "Waits for", s.wait.For, width),
		field(indent, "Now", s.missing, width),
		field(indent, "Time", clock, width),
	)
}
