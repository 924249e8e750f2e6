package openshift

import (
	"fmt"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

var minimumDocker = version.New(1, 13)

// foreignSettings are the inventory switches that call for a procedure other than the one nodelift has.
var foreignSettings = []string{
	"containerized", "openshift_use_system_containers", "openshift_use_node_system_container", "openshift_use_crio",
	"openshift_use_flannel", "openshift_use_nuage", "openshift_use_contiv", "openshift_use_calico", "openshift_use_kuryr", "openshift_use_nsx",
}

var nodeHooks = []string{
	"openshift_node_upgrade_pre_drain_hook", "openshift_node_upgrade_pre_hook", "openshift_node_upgrade_hook", "openshift_node_upgrade_post_hook",
}

func (p *Platform) Unsupported(in *preflight.Input, h *facts.Host) []finding.Finding {
	if in.Operation != preflight.Upgrade {
		return nil
	}
	why, err := p.whyNotNative(h)
	switch {
	case err != nil:
		return preflight.One(preflight.Blocker("%v", err))
	case why != "":
		return preflight.One(preflight.Blocker("nodelift cannot upgrade this host, as %s", why).
			WithRemedy(fmt.Sprintf("Upgrade it with openshift-ansible's upgrade_nodes.yml, and leave it out here with --limit '!%s'.", h.Name)))
	}
	return nil
}

func (p *Platform) whyNotNative(h *facts.Host) (string, error) {
	for _, name := range foreignSettings {
		value, err := h.Var(name)
		if err != nil {
			return "", err
		}
		if on, _ := value.Bool(); value.Defined() && on {
			return fmt.Sprintf("%s is set (%s)", name, value.Origin()), nil
		}
	}
	for _, name := range nodeHooks {
		if value, err := h.Var(name); err != nil || value.Defined() {
			return name + " names an Ansible task file", err
		}
	}
	m := h.Machine
	switch docker := version.Of(m.Installed["docker"]); {
	case m.Answers["atomic"].OK:
		return "it is an Atomic Host", nil
	case m.Kubelet.Installed.IsZero():
		return p.unit() + " is not installed from an RPM", nil
	case h.InGroup("glusterfs") || h.InGroup("glusterfs_registry"):
		return "it serves GlusterFS, whose healing has to be waited for", nil
	case !docker.IsZero() && docker.Before(minimumDocker):
		return fmt.Sprintf("its docker %s has to be upgraded to %s", docker, minimumDocker), nil
	}
	return "", nil
}

func (p *Platform) SwapMustGo(in *preflight.Input, h *facts.Host) (bool, string) {
	_, content := currentConfig(h.Machine)
	config, _ := yamlmap.Parse(content, configKind)
	switch {
	case h.Machine.Kubelet.KeepsSwap:
		return false, `The node is set to accept swap (fail-swap-on: "false").`
	case argument(config, "fail-swap-on") == "true":
		return true, `The node is set to refuse swap (fail-swap-on: "true"), and exits at its next start with swap on.`
	case in.Operation != preflight.Upgrade:
		return false, "This version's kubelet starts with swap on."
	}
	why := "Swap hides memory pressure from the kubelet, which then evicts too late."
	if value, _ := h.Var("openshift_disable_swap"); value.Defined() {
		if disable, err := value.Bool(); err == nil && !disable {
			why += fmt.Sprintf(" openshift_disable_swap=false (%s) is overridden: OpenShift does not support swap from 3.9.", value.Origin())
		}
	}
	return true, why
}

func (p *Platform) PackageNames(in *preflight.Input, h *facts.Host) []string {
	names := p.named("", "-hyperkube", "-node", "-clients")
	for _, excluder := range p.named("-excluder", "-docker-excluder") {
		if _, offered := h.Offers.Pick(excluder, in.Target); offered && h.Machine.Installed[excluder] != "" {
			names = append(names, excluder)
		}
	}
	return names
}

func (p *Platform) PackageRemedy(in *preflight.Input, _ *facts.Host) string {
	repository := fmt.Sprintf("rhel-7-server-ose-%s-rpms", in.Target.Minor())
	if p.service == "origin" {
		repository = "centos-openshift-origin" + strings.ReplaceAll(in.Target.Minor().String(), ".", "")
	}
	return fmt.Sprintf("Enable the repository %s on the host, or name a version that it has with --to.", repository)
}

// DiskNeed follows openshift-ansible's own check for upgrades.
func (p *Platform) DiskNeed(h *facts.Host, path string) int64 {
	const gigabyte = 1_000_000_000
	switch {
	case path != "/var":
		return gigabyte
	case h.Roles.ControlPlane:
		return 10 * gigabyte
	}
	return 5 * gigabyte
}
