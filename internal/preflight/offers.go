package preflight

import (
	"slices"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/version"
)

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

// RefusedLosses returns what the run's drains would destroy without consent.
func (in *Input) RefusedLosses() (refused []drain.Loss) {
	for _, h := range in.Hosts {
		if in.drains(h) {
			refused = append(refused, in.Consent.Refused(drain.Losses(in.Leaving(h), h.Machine.EmptyVolumes))...)
		}
	}
	return refused
}

// Reachable lists the releases that the platform's rules allow as targets, and that some host has yet to reach.
func (in *Input) Reachable() (releases []version.Version) {
	// kubeadm sets no upper bound of its own.
	const mostMinors = 3
	if in.API == nil || in.Oldest().IsZero() {
		return nil
	}
	release := in.Oldest().Minor()
	for range mostMinors {
		release = release.NextMinor()
		trial := *in
		trial.Requested = release
		if trial.Aim(in.Rules.Route(&trial)); trial.impossible == nil {
			releases = append(releases, release)
		}
	}
	return releases
}
