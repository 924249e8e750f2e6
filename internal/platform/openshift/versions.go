package openshift

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/platform"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/inventory"
)

// controlPlaneVersion returns the oldest version that a master has installed or runs.
func controlPlaneVersion(in *preflight.Input) version.Version {
	var oldest version.Version
	for _, h := range in.ControlPlane() {
		oldest = version.Older(oldest, in.Version(h))
	}
	if in.API != nil && (oldest.IsZero() || in.API.Release.Before(oldest.Minor())) {
		return in.API.Release
	}
	return oldest
}

// short reports whether a version falls short of the target, as far as both are known.
func short(v, target version.Version) bool { return v.Before(target) && !v.Agrees(target) }

func (p *Platform) Recognise(*preflight.Input) platform.Platform { return p }

// Route has one hop, as each needs its own repositories and playbooks.
func (p *Platform) Route(in *preflight.Input) []version.Version {
	return []version.Version{p.target(in)}
}

func (p *Platform) target(in *preflight.Input) version.Version {
	wanted, current := in.Requested, controlPlaneVersion(in)
	next := append(releasesAfter(current), current.Minor())[0]
	if wanted.IsZero() && current.Minor() == v38 {
		wanted = next
	}
	standing := platform.Standing{ControlPlane: current, Next: next, Newest: func(release version.Version) version.Version {
		return platform.NewestForAll(in, release, p.unit())
	}}
	target := platform.ChooseTarget(in, wanted, standing)
	// The playbook installs what the inventory pins, so that is the target unless the operator names another.
	if pinned := p.pinnedPackages(); !wanted.IsExact() && pinned.IsExact() && pinned.Minor() == target.Minor() {
		return pinned
	}
	return target
}

var pinVariables = []string{"openshift_release", "openshift_pkg_version", "openshift_image_tag"}

// pin reads one of pinVariables, which come as 3.9, v3.9.41 and -3.9.41*.
func pin(h *inventory.Host, name string) (version.Version, inventory.Value) {
	value, _ := h.Var(name)
	if !value.Defined() {
		return version.Version{}, value
	}
	return version.Of(strings.TrimRight(strings.TrimPrefix(value.Text(), "-"), "*.")), value
}

func (p *Platform) pinnedPackages() version.Version {
	if len(p.nodes) == 0 {
		return version.Version{}
	}
	pinned, _ := pin(p.nodes[0], "openshift_pkg_version")
	return pinned
}

func (p *Platform) Behind(in *preflight.Input, h *facts.Host) bool {
	if h.Roles.ControlPlane {
		return needsPlaybook(in) || (!in.Target.Before(in.Version(h).Minor()) && readPolicy(h).settled(in.Target).changes())
	}
	return short(in.Version(h), in.Target) || (in.Target.Covers(h.Machine.Kubelet.Installed) && startedBeforeInstall(h.Machine))
}

// startedBeforeInstall tells an old process from a new one within a minor, where the Node's version does not.
func startedBeforeInstall(m *facts.Machine) bool {
	installed, err := strconv.ParseInt(m.Answers.Line("installed-at"), 10, 64)
	return err == nil && m.Unit.Running && m.Unit.Started.Before(time.Unix(installed, 0))
}

// needsPlaybook reports whether the control-plane playbook has to run. New versions on the masters
// do not prove that it finished: one that nodelift began counts only once it has exited 0.
func needsPlaybook(in *preflight.Input) bool {
	masters := in.ControlPlane()
	return len(masters) > 0 && (short(controlPlaneVersion(in), in.Target) || playbookBegun(masters[0]))
}

func playbookBegun(first *facts.Host) bool {
	return first.Machine != nil && first.Machine.Intent.HasBegun(playbookStep)
}

func (p *Platform) PassedThrough(in *preflight.Input, h *facts.Host) []version.Version {
	if !h.Roles.ControlPlane {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hopTo(in.Target).via), func(via version.Version) bool { return via.Before(in.Version(h).Minor()) })
}
