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

func (Platform) Target(in *preflight.Input) version.Version {
	current := controlPlaneVersion(in)
	return platform.ChooseTarget(in, in.Requested, platform.Standing{ControlPlane: current, Next: current.NextMinor(), Package: "kubelet"})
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
		f = preflight.Blocker("%s is more than one minor past %s", target, current).
			WithRemedy("Go one minor a run: " + minorsBetween(current, target))
	default:
		return nil
	}
	return &f
}

func (Platform) Path(in *preflight.Input) []finding.Finding {
	current, target, masters := controlPlaneVersion(in), in.Target, in.ControlPlane()
	var f finding.Finding
	switch {
	case !current.Before(target):
		f = preflight.OK("the control plane is at %s already", current)
	case len(masters) > 1:
		f = preflight.Blocker("nodelift upgrades a control plane of one host, and this one has %d", len(masters)).
			WithRemedy("Upgrade the control plane with kubeadm, then run nodelift for the workers.")
	case !in.ControlPlaneSelected():
		f = preflight.Blocker("the control plane is at %s and is not selected, and no kubelet may be newer than it", current).
			WithRemedy("Upgrade the control plane first: list it in the inventory, and include it in --limit.")
	case masters[0].Machine != nil && !hasStackedEtcd(masters[0]):
		f = preflight.Warning("%s to %s, with an external etcd that is neither backed up nor upgraded", current, target).
			WithRemedy("Take a snapshot of etcd before you go on.")
	default:
		f = preflight.OK("%s to %s is a supported upgrade", current, target)
	}
	return preflight.One(f)
}

func minorsBetween(from, to version.Version) string {
	var flags []string
	for minor := from.NextMinor(); !to.Before(minor); minor = minor.NextMinor() {
		if len(flags) == 5 {
			return strings.Join(flags, ", then ") + ", and so on"
		}
		flags = append(flags, "--to "+minor.String())
	}
	return strings.Join(flags, ", then ")
}
