package tui

import (
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// checkMarks are the columns of the list of checks.
var checkMarks = []mark{markBlocker, markWarning, markPlanned, markUnchecked, markOK}

// checkIndex is the findings turned round: a row for each check, with what it has found, or else one of its passes.
type checkIndex struct {
	rows   []*host
	byName map[string]*host
	// hosts counts each check's hosts by their worst result, in the order of checkMarks.
	hosts map[*host][]int
	// fresh is false once a finding has changed.
	fresh bool
}

// checkRows lists the checks, the worst first once all findings are in.
func (s *state) checkRows() []*host {
	index := &s.checks
	if index.fresh {
		return index.rows
	}
	if index.byName == nil {
		index.byName = map[string]*host{}
	}
	index.rows, index.hosts, index.fresh = nil, map[*host][]int{}, true
	row := func(check string) *host {
		if index.byName[check] == nil {
			index.byName[check] = &host{number: len(index.byName)}
		}
		r := index.byName[check]
		if index.hosts[r] == nil {
			r.Name, r.findings, r.searched = check, r.findings[:0], ""
			index.rows, index.hosts[r] = append(index.rows, r), make([]int, len(checkMarks))
		}
		return r
	}
	for _, check := range s.run.Checks {
		row(check)
	}
	for _, h := range s.preflightRows {
		for i, f := range h.findings {
			r := row(f.Check)
			if !slices.ContainsFunc(h.findings[:i], func(worse finding.Finding) bool { return worse.Check == f.Check }) {
				index.hosts[r][slices.Index(checkMarks, findingMark(f))]++
			}
			if urgency(f) > 0 || len(r.findings) == 0 {
				r.findings = append(r.findings, f)
			}
		}
	}
	for _, r := range index.rows {
		slices.SortStableFunc(r.findings, moreUrgentFirst)
	}
	if s.preflightDone {
		slices.SortFunc(index.rows, worseFirst)
	}
	return index.rows
}

func (m *model) checkTable(columnWidths, int) (heading []string, row func(*host, bool) string) {
	columns := columnWidths{name: len("CHECK")}
	for _, r := range m.checkRows() {
		columns.name = max(columns.name, widthOf(r.Name))
	}
	countWidth := widthOf(fmt.Sprint(markOK, " ", len(m.preflightRows), " "))
	return []string{gap + fit("CHECK", columns.name) + gap + fit("HOSTS", countWidth*len(checkMarks)) + "WORST"}, func(r *host, selected bool) string {
		var line strings.Builder
		line.WriteString(columns.nameCell(r, selected))
		for i, n := range m.checks.hosts[r] {
			if n == 0 {
				line.WriteString(spaces(countWidth))
			} else {
				line.WriteString(fit(fmt.Sprint(checkMarks[i], " ", n), countWidth))
			}
		}
		if len(r.findings) > 0 && (urgency(r.findings[0]) > 0 || r.findings[0].Host == "") {
			line.WriteString(r.findings[0].Summary)
		}
		return line.String()
	}
}

// checkDetail gives what a check has found, once for the hosts that share it.
func (m *model) checkDetail(r *host, width int) (lines []string) {
	const mostGroups = 20
	groups := finding.Groups(r.findings)
	if len(groups) > 1 || len(groups) == 1 && groups[0][0].Host != "" {
		groups = slices.DeleteFunc(groups, func(g finding.Group) bool { return urgency(g[0]) == 0 })
	}
	for _, group := range groups[:min(len(groups), mostGroups)] {
		first := group[0]
		if len(group) > 1 && first.Evidence != "" {
			first.Evidence = "As seen on " + first.Host + ":\n" + first.Evidence
		}
		lines = append(lines, findingLines(first, words.List(group.Hosts(), maxNamed), m.options().CanFix, width)...)
	}
	switch more := len(groups) - mostGroups; {
	case more > 0:
		lines = append(lines, faint.Render(ellipsis+" "+words.Count(more, "more finding")+" in the list by host"))
	case len(lines) == 0:
		lines = []string{faint.Render("nothing found")}
	}
	return lines
}
