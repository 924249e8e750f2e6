package openshift

import (
	"slices"
	"strings"

	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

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
