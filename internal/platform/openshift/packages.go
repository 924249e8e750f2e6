package openshift

import (
	"fmt"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

func (p *Platform) FromPackages(*facts.Host) bool { return true }

// named puts the deployment type's prefix in place of T.
func (p *Platform) named(patterns ...string) []string {
	names := make([]string, len(patterns))
	for i, pattern := range patterns {
		names[i] = strings.Replace(pattern, "T", p.service, 1)
	}
	return names
}

func (p *Platform) PackageNames(in *preflight.Input, h *facts.Host) []string {
	// From 3.10 only an Atomic Host runs without RPMs.
	if h.Machine.Installed[p.unit()] == "" && (h.Machine.Answers["atomic"].OK || !bootstraps(in.Target)) {
		return nil
	}
	names := p.named(hopTo(in.Target).packages...)
	if h.Roles.ControlPlane && !bootstraps(in.Target) {
		names = append(names, p.service+"-master")
	}
	for _, excluder := range p.named("T-excluder", "T-docker-excluder") {
		if _, offered := h.Offers.Pick(excluder, in.Target); offered && h.Machine.Installed[excluder] != "" {
			names = append(names, excluder)
		}
	}
	return names
}

func (p *Platform) PackageRemedy(release version.Version, _ *facts.Host) string {
	repository := fmt.Sprintf("rhel-7-server-ose-%s-rpms", release.Minor())
	if p.service == "origin" {
		repository = "centos-openshift-origin" + strings.ReplaceAll(release.Minor().String(), ".", "")
	}
	return fmt.Sprintf("Enable the repository %s on the host, or name a version that it has with --to.", repository)
}
