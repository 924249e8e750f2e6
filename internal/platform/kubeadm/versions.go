package kubeadm

import (
	"slices"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/platform"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

// oldestSupported is the first release with the kubelet-config ConfigMap under that name.
var oldestSupported = version.New(1, 24)

// controlPlaneVersion returns the oldest API server's version.
func controlPlaneVersion(in *preflight.Input) version.Version {
	var oldest version.Version
	for _, h := range in.ControlPlane() {
		oldest = version.Older(oldest, apiServerVersion(h))
	}
	if oldest.IsZero() && in.API != nil {
		return in.API.Release
	}
	return oldest
}

// mostHops keeps a mistyped version from sending preflight through a hundred repositories.
const mostHops = 20

func (Platform) Route(in *preflight.Input) []version.Version {
	return route(in, func(release version.Version) version.Version { return platform.NewestForAll(in, release, "kubelet") })
}

// route goes through every minor up to the one requested. newest picks the patch of each.
func route(in *preflight.Input, newest func(release version.Version) version.Version) []version.Version {
	current, wanted := controlPlaneVersion(in), in.Requested
	standing := platform.Standing{ControlPlane: current, Next: current.NextMinor(), Newest: newest}
	first := firstHop(in, current)
	hops := wanted.MinorNumber() - first.MinorNumber()
	if current.IsZero() || wanted.Major() != current.Major() || hops <= 0 || hops > mostHops {
		if first.IsExact() && current.Before(first) && (wanted.IsZero() || wanted.Covers(first)) {
			wanted = first
		}
		return []version.Version{platform.ChooseTarget(in, wanted, standing)}
	}
	route := []version.Version{platform.ChooseTarget(in, first, standing)}
	for minor := first.NextMinor(); minor.Before(wanted.Minor()); minor = minor.NextMinor() {
		route = append(route, newest(minor))
	}
	if !wanted.IsExact() {
		wanted = newest(wanted)
	}
	return append(route, wanted)
}

// firstHop finishes the minor that part of the cluster has reached, before any other begins.
func firstHop(in *preflight.Input, current version.Version) version.Version {
	if begun := in.UnfinishedTarget(); !begun.IsZero() {
		return begun
	}
	for _, h := range in.ControlPlane() {
		if ahead := apiServerVersion(h); current.Before(ahead) {
			return ahead
		}
	}
	if oldest := in.Oldest(); !oldest.IsZero() && oldest.Before(current.Minor()) {
		return current
	}
	return current.NextMinor()
}

func (Platform) Behind(in *preflight.Input, h *facts.Host) bool {
	versions := []version.Version{h.Machine.Kubelet.Installed, in.Layout.Running(h.Node)}
	if h.Roles.ControlPlane {
		versions = append(versions, apiServerVersion(h))
	}
	newer := func(v version.Version) bool { return in.Target.Before(v) && !in.Target.Covers(v) }
	older := func(v version.Version) bool { return !v.IsZero() && v.Before(in.Target) }
	return slices.ContainsFunc(versions, older) && !slices.ContainsFunc(versions, newer)
}

func (Platform) Impossible(in *preflight.Input) *finding.Finding {
	var f finding.Finding
	switch current, target := controlPlaneVersion(in), in.Target; {
	case target.Major() != current.Major():
		f = preflight.Blocker("%s is not a Kubernetes release; this is a kubeadm cluster at %s", target, current).
			WithRemedy("The next minor is --to " + current.NextMinor().String())
	case current.Before(oldestSupported):
		f = preflight.Blocker("the cluster is at %s, and nodelift upgrades kubeadm clusters from %s", current, oldestSupported)
	case target.Before(current) && !target.Covers(current):
		f = preflight.Blocker("the control plane is at %s, and cannot be downgraded to %s", current, target)
	case current.NextMinor().Before(target.Minor()):
		f = preflight.Blocker("%s is too far past %s to be a release", target, current).
			WithRemedy("The next minor is --to " + current.NextMinor().String())
	default:
		return nil
	}
	return &f
}

func (Platform) Path(in *preflight.Input) []finding.Finding { return preflight.One(judgePath(in)) }

func judgePath(in *preflight.Input) finding.Finding {
	current, masters := controlPlaneVersion(in), in.ControlPlane()
	var hops []string
	for _, hop := range in.Route() {
		hops = append(hops, hop.String())
	}
	switch {
	case !current.Before(in.Final()):
		return preflight.OK("the control plane is at %s already", current)
	case !in.ControlPlaneSelected():
		return preflight.Blocker("the control plane is at %s and is not all selected, and no kubelet may be newer than it", current).
			WithRemedy("Upgrade the control plane first: list it in the inventory, and include all of it in --limit.")
	case masters[0].Machine != nil && !builtByKubespray(masters[0].Machine) && !masters[0].Machine.Answers["stacked-etcd"].OK:
		return preflight.OK("%s to %s is a supported upgrade; the external etcd is backed up, and not upgraded", current, strings.Join(hops, ", then "))
	}
	return preflight.OK("%s to %s is a supported upgrade", current, strings.Join(hops, ", then "))
}
