package openshift

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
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

func (p *Platform) Path(in *preflight.Input) []finding.Finding {
	oldest := version.Older(in.Oldest(), controlPlaneVersion(in))
	if !slices.ContainsFunc(in.Hosts, in.HasWork) && !needsPlaybook(in) {
		return preflight.One(preflight.OK("the cluster is at %s already", oldest))
	}
	if findings := slices.Concat(p.stalePins(in.Target), p.playbookLimits(in)); len(findings) > 0 {
		return findings
	}
	return preflight.One(preflight.OK("%s to %s is a supported upgrade", oldest, in.Target))
}

func (p *Platform) Impossible(in *preflight.Input) *finding.Finding {
	current, target := controlPlaneVersion(in), in.Target
	oldest := version.Older(in.Oldest(), current)
	ahead := slices.DeleteFunc(releasesAfter(oldest), target.Before)
	var f finding.Finding
	switch {
	case p.typeErr != nil:
		f = preflight.Blocker("%v", p.typeErr).WithRemedy("Set openshift_deployment_type in [OSEv3:vars].")
	case hopTo(target).to.IsZero():
		f = preflight.Blocker("%s is not an OpenShift release that a cluster can be upgraded to", target).
			WithRemedy("The releases are " + join(releasesAfter(version.Version{}), ", ") + ", and this cluster is at " + oldest.Minor().String() + ".")
	case oldest.Minor().Before(hops[0].to):
		f = preflight.Blocker("the cluster is at %s, and nodelift upgrades OpenShift from %s", oldest.Minor(), hops[0].to)
	case target.Minor().Before(current.Minor()):
		f = preflight.Blocker("the masters are at %s, and cannot be downgraded to %s", current, target)
	case len(ahead) > 1:
		f = preflight.Blocker("%s is more than one hop past %s", target, oldest.Minor()).
			WithRemedy("Each hop needs its own repositories and playbooks, so go one a run: --to " + join(ahead, ", then --to "))
	default:
		return nil
	}
	return &f
}

func (p *Platform) stalePins(target version.Version) []finding.Finding {
	var findings []finding.Finding
	for _, name := range pinVariables {
		for _, h := range p.nodes {
			pinned, value := pin(h, name)
			f := preflight.Blocker("%s: %s=%s pins a release other than %s", value.Origin(), name, value.Text(), target).
				WithRemedy("Change that line to the target, or remove it. Any later playbook run would follow it.")
			if !pinned.IsZero() && !pinned.Agrees(target) && !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// playbookLimits refuses a run in which the control-plane playbook would do more, or other, than the plan says.
func (p *Platform) playbookLimits(in *preflight.Input) []finding.Finding {
	if !needsPlaybook(in) {
		return nil
	}
	selected := map[string]bool{}
	for _, h := range in.Hosts {
		selected[h.Name] = h.Selected
	}
	var beyond []string
	for _, h := range p.hosts {
		roles := h.Roles()
		if !selected[h.Name] && (roles.ControlPlane || roles.Etcd || (roles.IsNode() && hopTo(in.Target).restartsAllNodes)) {
			beyond = append(beyond, h.Name)
		}
	}
	if len(beyond) > 0 {
		return preflight.One(preflight.Blocker("the masters have to be upgraded first, and their playbook would go beyond --limit").
			WithEvidence("It also changes " + strings.Join(beyond, ", ") + ".").WithRemedy("Widen --limit to those hosts, or leave it out."))
	}
	newest, _ := in.ControlPlane()[0].Offers.Pick(p.unit(), in.Target.Minor())
	if installs := version.Of(newest.Version); short(in.Target, installs) && !p.pinnedPackages().IsExact() {
		return preflight.One(preflight.Blocker("the playbook would install %s, the newest on offer, and not %s", installs, in.Target).
			WithRemedy("Set openshift_pkg_version=-" + in.Target.String() + " in the inventory."))
	}
	return nil
}

func join(versions []version.Version, separator string) string {
	texts := make([]string, len(versions))
	for i, v := range versions {
		texts[i] = v.String()
	}
	return strings.Join(texts, separator)
}
