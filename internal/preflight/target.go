package preflight

import (
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/version"
)

// Aim sets the target, and the versions that follow it.
func (in *Input) Aim(route []version.Version) {
	if in.Target, in.Later = route[0], route[1:]; in.API != nil {
		in.impossible = in.Rules.Impossible(in)
	}
}

// AimedAt returns a copy with that one target.
func (in *Input) AimedAt(target version.Version) *Input {
	other := *in
	other.Target, other.Later = target, nil
	return &other
}

// Route returns the target and the versions that follow it.
func (in *Input) Route() []version.Version { return append([]version.Version{in.Target}, in.Later...) }

// Final returns the version at which the whole run ends. What that one refuses is found before the first hop.
func (in *Input) Final() version.Version { return in.Route()[len(in.Later)] }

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

func checkPath(in *Input) []finding.Finding {
	if in.APIErr != nil {
		return One(Unchecked(noAPI))
	}
	for _, h := range in.Hosts {
		switch operation, target, _ := h.Unfinished(); {
		case operation == Rollback:
			return One(Blocker("the rollback of %s has not finished", h.Name).WithRemedy("Finish it first: nodelift rollback " + host.Quote(h.Name)))
		case !target.IsZero() && (target != in.Target || in.Operation != Upgrade):
			return One(Blocker("an earlier upgrade to %s has not finished on %s", target, h.Name).
				WithRemedy("Finish it first: nodelift upgrade --to " + target.String()))
		}
	}
	if in.impossible != nil {
		return One(*in.impossible)
	}
	if in.Operation == Roll {
		return One(OK("the version does not change"))
	}
	if in.Operation == Fix {
		return One(OK("the version does not change; remedies are for %s", in.Target.Minor()))
	}
	return in.Rules.Path(in)
}
