package preflight

import (
	"fmt"

	"nodelift/internal/finding"
)

// One wraps a single finding.
func One(f finding.Finding) []finding.Finding { return []finding.Finding{f} }

func found(severity finding.Severity, format string, args []any) finding.Finding {
	return finding.Finding{Severity: severity, Summary: fmt.Sprintf(format, args...)}
}

// OK is a check that passed.
func OK(format string, args ...any) finding.Finding { return found(finding.OK, format, args) }

// Planned is something that the run will mend.
func Planned(format string, args ...any) finding.Finding { return found(finding.Planned, format, args) }

// Warning is something that the operator should know.
func Warning(format string, args ...any) finding.Finding { return found(finding.Warning, format, args) }

// Blocker is something that would fail or lose data.
func Blocker(format string, args ...any) finding.Finding { return found(finding.Blocker, format, args) }

// BlockerIf is a blocker for a run that would meet the fault, and a warning for any other.
func BlockerIf(met bool, format string, args ...any) finding.Finding {
	if met {
		return Blocker(format, args...)
	}
	return Warning(format, args...)
}

// orElse returns the findings, or the one for a pass if there are none.
func orElse(findings []finding.Finding, passed finding.Finding) []finding.Finding {
	if len(findings) == 0 {
		return One(passed)
	}
	return findings
}

// NotChecked begins the summary of every check that could not look.
const NotChecked = "not checked: "

// CouldNotLook is a check that could not look, for a reason of its own.
func CouldNotLook(why string) finding.Finding { return Warning("%s%s", NotChecked, why) }

// Unchecked is a check that could not look, for a reason that another check reports.
func Unchecked(why string) finding.Finding {
	f := CouldNotLook(why)
	f.Unchecked = true
	return f
}
