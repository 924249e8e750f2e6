package openshift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

func (p *Platform) Drains(in *preflight.Input, h *facts.Host) bool {
	swapGoes, _ := in.SwapGoes(h)
	return !h.Roles.ControlPlane || (needsPlaybook(in) && hopTo(in.Target).drainsMasters) || (swapGoes && !h.Machine.Swap.Off())
}

func (p *Platform) PassedThrough(in *preflight.Input, h *facts.Host) []version.Version {
	if !h.Roles.ControlPlane {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hopTo(in.Target).via), func(via version.Version) bool { return via.Before(in.Version(h).Minor()) })
}

// SwapMustGo looks at every version on the host's path: of them all, only 3.8 refuses swap by default.
func (p *Platform) SwapMustGo(in *preflight.Input, h *facts.Host) (bool, string) {
	disable, keep := switched(h.Host, "openshift_disable_swap", false)
	overridden := ""
	if keep {
		overridden = fmt.Sprintf(" openshift_disable_swap=false (%s) is overridden, because OpenShift does not support swap from 3.9 on.", disable.Origin())
	}
	switch {
	case h.Machine.Kubelet.KeepsSwap:
		return false, `The node is set to accept swap (fail-swap-on: "false").`
	case argument(currentSettings(h.Machine), "fail-swap-on") == "true":
		return true, `The node is set to refuse swap (fail-swap-on: "true"), and exits at its next start with swap on.`
	case h.Machine.Kubelet.Installed.Minor() == v38:
		return true, "The host has 3.8 installed, whose kubelet exits at its start with swap on." + overridden
	case slices.Contains(p.PassedThrough(in, h), v38):
		return true, "A master passes through 3.8, whose kubelet exits at its start with swap on." + overridden
	case in.Operation == preflight.Roll:
		return false, "This version's kubelet starts with swap on."
	case keep && in.Target.Before(v39):
		return false, fmt.Sprintf("openshift_disable_swap=false (%s), which holds up to 3.7.", disable.Origin())
	}
	return true, "Swap hides memory pressure from the kubelet, which then evicts too late." + overridden
}

func (p *Platform) FromPackages(*facts.Host) bool { return true }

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

// DiskNeed follows openshift-ansible's own check for upgrades.
func (p *Platform) DiskNeed(h *facts.Host, path string) int64 {
	const gigabyte = 1_000_000_000
	override, _ := text(h.Host, "openshift_check_min_host_disk_gb")
	switch gigabytes, err := strconv.ParseFloat(override, 64); {
	case path != "/var":
		return gigabyte
	case err == nil:
		return int64(gigabytes * gigabyte)
	case h.Roles.ControlPlane:
		return 10 * gigabyte
	}
	return 5 * gigabyte
}
