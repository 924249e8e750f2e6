package openshift

import (
	"slices"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

var (
	v39  = version.New(3, 9)
	v310 = version.New(3, 10)
)

// releases are those that a cluster can rest at, in order. 3.8 is only passed through.
var releases = []version.Version{version.New(3, 6), version.New(3, 7), v39, v310, version.New(3, 11)}

// after returns the releases that lie past v.
func after(v version.Version) []version.Version {
	return slices.DeleteFunc(slices.Clone(releases), func(release version.Version) bool { return !v.Minor().Before(release) })
}

// controlPlaneVersion returns the oldest version that a master has installed or runs.
func controlPlaneVersion(in *preflight.Input) version.Version {
	var oldest version.Version
	for _, h := range in.ControlPlane() {
		installed, running := version.Version{}, in.Layout.Running(h.Node)
		if h.Machine != nil {
			installed = h.Machine.Kubelet.Installed
		}
		if running.Agrees(installed) {
			running = installed
		}
		oldest = version.Older(oldest, version.Older(installed, running))
	}
	if in.API != nil && (oldest.IsZero() || in.API.Release.Before(oldest.Minor())) {
		return in.API.Release
	}
	return oldest
}

// Target takes the workers to the very version that the masters have.
func (p *Platform) Target(in *preflight.Input) version.Version {
	wanted, current := in.Requested, controlPlaneVersion(in)
	if begun := in.UnfinishedTarget(); !begun.IsZero() && (wanted.IsZero() || wanted.Covers(begun)) {
		return begun
	}
	if wanted.IsZero() {
		wanted = v310
		if v310.Before(current.Minor()) {
			wanted = current.Minor()
		}
	}
	if wanted.Covers(current) {
		return current
	}
	return wanted
}

func (p *Platform) Behind(in *preflight.Input, h *facts.Host) bool {
	target := in.Target.Minor()
	return version.Older(h.Machine.Kubelet.Installed, in.Layout.Running(h.Node)).Minor().Before(target)
}

func (p *Platform) Path(in *preflight.Input) []finding.Finding {
	current, target, oldest := controlPlaneVersion(in), in.Target, version.Older(in.Oldest(), controlPlaneVersion(in))
	hops := slices.DeleteFunc(after(oldest), target.Before)
	var f finding.Finding
	switch {
	case p.typeErr != nil:
		f = preflight.Blocker("%v", p.typeErr).WithRemedy("Set openshift_deployment_type in [OSEv3:vars].")
	case !slices.Contains(releases, target.Minor()):
		f = preflight.Blocker("%s is not an OpenShift release that a cluster can be upgraded to", target).
			WithRemedy("The releases are " + join(releases, ", ") + ", and this cluster is at " + oldest.Minor().String() + ".")
	case target.Minor().Before(current.Minor()):
		f = preflight.Blocker("the masters are at %s, and cannot be downgraded to %s", current, target)
	case len(hops) > 1:
		f = preflight.Blocker("%s is more than one hop past %s", target, oldest.Minor()).
			WithRemedy("Each hop needs its own repositories, so go one a run: --to " + join(hops, ", then --to "))
	case len(hops) == 0:
		f = preflight.OK("the cluster is at %s already", target.Minor())
	case target.Minor() != v310:
		f = preflight.Blocker("nodelift upgrades OpenShift from 3.9 to 3.10 only, not from %s to %s", oldest.Minor(), target)
	case current.Before(target):
		f = preflight.Blocker("the masters are at %s, and have to reach %s before the workers", current, target).
			WithRemedy("Run openshift-ansible's openshift_node_group.yml and upgrade_control_plane.yml, then nodelift for the workers.")
	default:
		f = preflight.OK("the masters are at %s, and the workers can follow from %s", current, oldest.Minor())
	}
	return preflight.One(f)
}

func join(versions []version.Version, separator string) string {
	texts := make([]string, len(versions))
	for i, v := range versions {
		texts[i] = v.String()
	}
	return strings.Join(texts, separator)
}
