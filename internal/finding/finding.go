// Package finding holds the result of a preflight check.
package finding

import (
	"cmp"
	"slices"
)

// Severity says what a finding means for the run.
type Severity string

const (
	OK      Severity = "ok"
	Planned Severity = "planned" // the run itself will mend it
	Warning Severity = "warning"
	Blocker Severity = "blocker"
)

// Rank orders severities, the worst highest.
func (s Severity) Rank() int {
	return slices.Index([]Severity{OK, Planned, Warning, Blocker}, s)
}

// Finding is what one check saw on one host, or on the cluster when Host is empty.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Host     string   `json:"host"`
	Summary  string   `json:"summary"`
	Evidence string   `json:"evidence"`
	Remedy   string   `json:"remedy"`
	// Unchecked marks a check that could not look. Another finding gives the cause.
	Unchecked bool `json:"unchecked,omitempty"`
	// Waived marks a blocker that --ignore-check turned into a warning.
	Waived bool `json:"waived,omitempty"`
	// Fixable marks a finding that the fix operation would act on.
	Fixable bool `json:"fixable,omitempty"`
	// Memory comes with one of a node's eviction findings.
	Memory *Memory `json:"memory,omitempty"`
}

// Memory is how a node's memory is shared out, in bytes.
type Memory struct {
	Capacity int64 `json:"capacity"`
	// Reserved is for the kubelet, the system and huge pages.
	Reserved    int64 `json:"reserved"`
	Allocatable int64 `json:"allocatable"`
	// Soft and Hard are how little may be free before pods are evicted. Zero is no threshold.
	Soft int64 `json:"soft"`
	Hard int64 `json:"hard"`
	// Used is zero when the host did not say.
	Used int64 `json:"used"`
}

// WithEvidence returns f with what the check saw.
func (f Finding) WithEvidence(evidence string) Finding {
	f.Evidence = evidence
	return f
}

// WithRemedy returns f with what the operator can do about it.
func (f Finding) WithRemedy(remedy string) Finding {
	f.Remedy = remedy
	return f
}

// Count returns how many findings have the severity, leaving out checks that could not look.
func Count(findings []Finding, severity Severity) int {
	n := 0
	for _, f := range findings {
		if f.Severity == severity && !f.Unchecked {
			n++
		}
	}
	return n
}

// WorstFirst returns a copy sorted by falling severity, otherwise in the given order.
func WorstFirst(findings []Finding) []Finding {
	sorted := slices.Clone(findings)
	slices.SortStableFunc(sorted, func(a, b Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	return sorted
}

// Notable leaves out passes, and checks that could not look for another finding's reason.
func (f Finding) Notable() bool { return !f.Unchecked && f.Severity != OK }
