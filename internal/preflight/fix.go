package preflight

import (
	"slices"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
)

// Fixable lists the checks whose remedies the fix operation can apply.
var Fixable = []string{SwapCheck, SchedulerCheck, EvictionCheck}

// Fixes reports whether the run applies that check's remedy and nothing more.
func (in *Input) Fixes(check string) bool {
	return in.Operation == Fix && slices.Contains(in.Fixing, check)
}

// MarkFixable marks the findings of each check and host for which a fix has work. It finds those by checking as the fix would.
// The eviction check marks its own.
func MarkFixable(in *Input, findings []finding.Finding) {
	hosts := map[string]*facts.Host{}
	for _, h := range in.Hosts {
		hosts[h.Name] = h
	}
	for i, f := range findings {
		if h := hosts[f.Host]; h != nil && f.Notable() && slices.Contains(Fixable, f.Check) && f.Check != EvictionCheck {
			trial := *in
			trial.Operation, trial.Fixing = Fix, []string{f.Check}
			check := hostChecks[slices.IndexFunc(hostChecks, func(c Check) bool { return c.ID == f.Check })]
			verdicts, _ := trial.runHostCheck(check, h)
			// A finding that the fix would make again, word for word, is one that it leaves.
			findings[i].Fixable = finding.Count(verdicts, finding.Planned) > 0 && !slices.ContainsFunc(verdicts, func(v finding.Finding) bool {
				return v.Severity != finding.Planned && v.Summary == f.Summary
			})
		}
	}
}
