package eviction

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodelift/internal/finding"
)

// Judge returns a blocker for each kind of setting that the node's kubelet would refuse and a warning for each that
// would fail the node under load, or else one ok finding.
func Judge(s Settings, node Node) []finding.Finding {
	r := reviewOf(s, node)
	corrected, _ := Correct(s, node)
	// The values depend on each other, so every finding gives them all.
	remedy := "Give the kubelet these settings:\n" + corrected.remedy(s)
	var findings []finding.Finding
	for _, f := range r.faults {
		findings = append(findings, finding.Finding{Severity: f.severity, Summary: f.summary, Evidence: strings.Join(f.particulars, "\n"), Remedy: remedy})
	}
	findings = append(findings, r.unreserved()...)
	if len(findings) == 0 {
		summary := "eviction thresholds and reservations are sound"
		if len(s.values) == 0 {
			summary = "eviction is at the kubelet's defaults"
		}
		findings = []finding.Finding{{Severity: finding.OK, Summary: summary}}
	}
	figures := newReview(s, node).figures()
	for i := range findings {
		findings[i].Evidence = strings.TrimSpace(findings[i].Evidence + "\n" + figures)
	}
	return findings
}

// Correct returns settings that Judge has no fault with, and whether they differ from s. It adds no reservation,
// since how much to reserve depends on what else the host runs.
func Correct(s Settings, node Node) (Settings, bool) {
	// One repair can call for another: 9000Mi for 9000m may not fit the node.
	const mostRounds = 10
	for round := range mostRounds {
		r := reviewOf(s, node)
		if len(r.faults) == 0 {
			return s, round > 0
		}
		s = r.repaired()
	}
	return s, true
}

// review goes through settings once. Each rule records a fault and repairs it in the same place, so that
// the verdict and the correction cannot drift apart.
type review struct {
	Settings
	node Node
	// tables holds what is in force, defaults included. The other settings are repaired in values.
	tables map[key]table
	faults []fault
}

type fault struct {
	severity    finding.Severity
	summary     string
	particulars []string
	concerned   []key
}

func newReview(s Settings, node Node) *review {
	r := &review{Settings: s, node: node, tables: map[key]table{}}
	r.values = map[key]value{}
	maps.Copy(r.values, s.values)
	for _, k := range keys {
		if k.isTable() {
			r.readTable(k)
		}
	}
	if _, set := s.values[hard]; !set || s.mergeDefaults && node.in(canMergeDefaults) {
		r.addDefaults()
	}
	return r
}

func reviewOf(s Settings, node Node) *review {
	r := newReview(s, node)
	// Refusals come first, as a warning's repair must not be taken for what the kubelet was given.
	r.checkTypes()
	r.checkTables()
	r.checkGracePeriods()
	r.checkPeriods()
	r.checkReservedCPUs()
	r.checkEnforcement()
	r.checkCapacity()

	r.checkIgnoredItems()
	r.checkMilliBytes()
	r.checkOrder()
	r.checkDefaults()
	r.checkTransition()
	return r
}

// addDefaults puts in the default thresholds for the signals that have none, and returns them.
func (r *review) addDefaults() (added []string) {
	defaults := r.node.defaults()
	for _, signal := range defaults.names() {
		if _, set := r.tables[hard][signal]; !set {
			r.tables[hard][signal] = defaults[signal]
			added = append(added, signal+"<"+defaults[signal])
		}
	}
	return added
}

func (r *review) record(severity finding.Severity, summary, particular string, concerned ...key) {
	i := slices.IndexFunc(r.faults, func(f fault) bool { return f.summary == summary })
	if i < 0 {
		i, r.faults = len(r.faults), append(r.faults, fault{severity: severity, summary: summary})
	}
	r.faults[i].particulars = append(r.faults[i].particulars, particular)
	r.faults[i].concerned = append(r.faults[i].concerned, concerned...)
}

// refuse records what is wrong with one setting.
func (r *review) refuse(k key, format string, args ...any) {
	r.record(finding.Blocker, "the kubelet would refuse "+r.name(k), r.name(k)+": "+fmt.Sprintf(format, args...), k)
}

func (r *review) setText(k key, written string) { r.values[k] = value{flags: []string{written}} }

// repaired returns the settings with the repairs made. Those without a fault stay as they were written.
func (r *review) repaired() Settings {
	for _, f := range r.faults {
		for _, k := range f.concerned {
			switch {
			case !k.isTable():
			case len(r.tables[k]) == 0:
				delete(r.values, k)
			default:
				r.values[k] = value{table: r.tables[k]}
			}
		}
	}
	return r.Settings
}
