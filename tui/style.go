package tui

import (
	"github.com/charmbracelet/lipgloss"

	"nodelift/internal/finding"
)

// Colours come from the terminal's own palette, and are chosen for either background, so nothing has to be asked
// of the terminal. Only red and magenta are dark enough for white and light enough for black. Green is kept
// for ticks and bars, and a warning brings its own background.
var (
	plain   = lipgloss.NewStyle()
	strong  = plain.Bold(true)
	faint   = plain.Faint(true)
	inverse = strong.Reverse(true)
	bad     = plain.Foreground(lipgloss.Color("1"))
	good    = plain.Foreground(lipgloss.Color("2"))
	amber   = plain.Foreground(lipgloss.Color("3"))
	caution = plain.Foreground(lipgloss.Color("0")).Background(lipgloss.Color("3"))
	active  = strong.Foreground(lipgloss.Color("5"))
	alarm   = bad.Bold(true).Reverse(true) // louder than a warning
)

// mark is a status. Each has a symbol of its own, so that none rests on colour.
type mark struct {
	symbol  string
	word    string
	meaning string
	style   *lipgloss.Style
}

func (m mark) String() string { return m.style.Render(m.symbol) }

var (
	markOK        = mark{"✓", "ok", "the check passed", &good}
	markPlanned   = mark{"+", "planned", "the run itself will mend it", &active}
	markWarning   = mark{"!", "warning", "worth reading; does not stop the run", &caution}
	markBlocker   = mark{"✗", "blocker", "the run cannot start", &alarm}
	markUnchecked = mark{"?", "unchecked", "could not look; another finding says why", &strong}
	markNoResult  = mark{"·", "no result", "not checked yet, or does not apply", &faint}

	markPending   = mark{"·", "to do", "not started", &faint}
	markRunning   = mark{"▸", "running", "under way", &active}
	markDone      = mark{"✓", "done", "finished", &good}
	markSkipped   = mark{"=", "skipped", "nothing was left to do", &good}
	markFailed    = mark{"✗", "failed", "did not work", &alarm}
	markAbandoned = mark{"!", "stopped", "begun but not finished", &caution}
)

func findingMark(f finding.Finding) mark {
	switch {
	case f.Unchecked:
		return markUnchecked
	case f.Severity == finding.OK:
		return markOK
	case f.Severity == finding.Planned:
		return markPlanned
	case f.Severity == finding.Warning:
		return markWarning
	}
	return markBlocker
}

func (s stepStatus) mark() mark {
	return [...]mark{
		stepPending: markPending, stepRunning: markRunning, stepDone: markDone,
		stepSkipped: markSkipped, stepFailed: markFailed, stepAbandoned: markAbandoned,
	}[s]
}
