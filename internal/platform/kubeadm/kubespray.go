package kubeadm

import (
	"regexp"
	"slices"

	"nodelift/actions"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/platform"
	"nodelift/internal/playbook"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/words"
	"nodelift/inventory"
)

const (
	kubesprayConfig = "/etc/kubernetes/kubelet-config.yaml"
	kubesprayFlags  = "/etc/kubernetes/kubelet.env"

	// kubesprayKubelet asks the program that the unit starts, as Kubespray's directory is a setting and no package tells.
	kubesprayKubelet = "[ -f " + kubesprayConfig + ` ] && "$(systemctl show -p ExecStart ` + unit + ` | sed -n 's/.*path=\([^ ]*\).*/\1/p')" --version`

	// checksums lists the versions that a checkout can install. The file moved in Kubespray 2.28.
	checksums = "cat roles/kubespray_defaults/vars/main/checksums.yml roles/kubespray-defaults/defaults/main/checksums.yml"
)

// kubespray is a cluster whose files belong to Kubespray. Only its playbook changes a version there.
type kubespray struct{ Platform }

func builtByKubespray(m *facts.Machine) bool {
	return m != nil && kubeletFlags(m)["config"] == kubesprayConfig
}

func (p Platform) Recognise(in *preflight.Input) platform.Platform {
	if slices.ContainsFunc(in.ControlPlane(), func(h *facts.Host) bool { return builtByKubespray(h.Machine) }) {
		return kubespray{p}
	}
	return p
}

func (kubespray) Name() string { return "Kubespray" }

func (kubespray) FromPackages(*facts.Host) bool { return false }

func (kubespray) PackageNames(*preflight.Input, *facts.Host) []string { return nil }

func (kubespray) Procedure(in *preflight.Input, h *facts.Host) finding.Finding {
	switch {
	case in.Operation != preflight.Upgrade:
		return finding.Finding{}
	case !builtByKubespray(h.Machine):
		return preflight.Blocker("Kubespray built the control plane, but this kubelet does not load %s", kubesprayConfig).
			WithRemedy("Upgrade this host as it was installed, and leave it out with --limit.")
	}
	return finding.Finding{Summary: " by Kubespray's playbook", Evidence: "Its programs come from no package, and its files belong to Kubespray."}
}

// NodeConfig leaves the settings to the playbook, which writes them all anew from the inventory.
func (kubespray) NodeConfig(in *preflight.Input, h *facts.Host) []finding.Finding {
	if faults := judgeConfigFile(in, h); len(faults) > 0 {
		return faults
	}
	if in.Operation == preflight.Upgrade && in.HasWork(h) {
		return preflight.One(preflight.OK("Kubespray writes %s from the inventory; edits made on the host are lost", kubesprayConfig))
	}
	return preflight.One(preflight.OK("%s is sound", kubesprayConfig))
}

func (kubespray) Route(in *preflight.Input) []version.Version {
	_, pinned := pinnedVersion(in)
	return route(in, func(release version.Version) version.Version {
		if pinned.IsExact() && release.Covers(pinned) && controlPlaneVersion(in).Before(pinned) {
			return pinned
		}
		newest := release
		for known := range installable(in.Playbooks) {
			if release.Covers(known) && !known.Before(newest) {
				newest = known
			}
		}
		return newest
	})
}

func pinnedVersion(in *preflight.Input) (inventory.Value, version.Version) {
	value, _ := in.ControlPlane()[0].Var("kube_version")
	return value, version.Of(value.Text())
}

var (
	kubeletChecksums = regexp.MustCompile(`(?m)^kubelet_checksums:.*\n((?:[ #].*\n?)*)`)
	listedVersion    = regexp.MustCompile(`v?1\.\d+\.\d+`)
)

// installable returns the versions that the checkout knows, each as its kube_version spells it.
func installable(playbooks *playbook.Facts) map[version.Version]string {
	known := map[version.Version]string{}
	if playbooks == nil {
		return known
	}
	if section := kubeletChecksums.FindStringSubmatch(playbooks.Answers["checksums"].Text); section != nil {
		for _, text := range listedVersion.FindAllString(section[1], -1) {
			known[version.Of(text)] = text
		}
	}
	return known
}

func (k kubespray) Path(in *preflight.Input) []finding.Finding {
	findings := preflight.One(judgePath(in))
	if known := installable(in.Playbooks); in.Playbooks != nil {
		if i := slices.IndexFunc(in.Route(), func(hop version.Version) bool { return known[hop] == "" }); i >= 0 {
			findings = preflight.One(preflight.Blocker("no Kubespray in %s on %s has checksums for %s", in.Playbooks.Dir, in.Playbooks.Where(), in.Route()[i]).
				WithRemedy("Name the checkout with --playbook-dir and --playbook-host. If it is too old, go to Kubespray's next release; do not skip one."))
		}
	}
	if missing := k.etcdLeftOut(in); len(missing) > 0 && len(mastersWithWork(in)) > 0 {
		findings = append(findings, preflight.Blocker("the playbook upgrades all of etcd with the control plane, and %s is not selected", words.List(missing, 5)).
			WithRemedy("Include the group etcd in --limit."))
	}
	if in.Patches != "" {
		findings = append(findings, preflight.Blocker("--patches does not reach the kubeadm that Kubespray runs").WithRemedy("Set kubeadm_patches in the inventory."))
	}
	if value, pinned := pinnedVersion(in); value.Defined() && pinned != in.Final() {
		findings = append(findings, preflight.Warning("kube_version is %s, which Kubespray's next run would install again", value.Text()).
			WithEvidence(value.Origin()).WithRemedy("Set it to "+in.Final().String()+" there."))
	}
	return findings
}

func (k kubespray) etcdLeftOut(in *preflight.Input) (names []string) {
	for _, member := range k.Hosts {
		if member.InGroup(etcdGroup) && !slices.ContainsFunc(in.Hosts, func(h *facts.Host) bool { return h.Host == member && h.Selected }) {
			names = append(names, member.Name)
		}
	}
	return names
}

func (kubespray) PlaybookNeed(in *preflight.Input) *playbook.Need {
	if !slices.ContainsFunc(in.Hosts, in.HasWork) {
		return nil
	}
	need := &playbook.Need{
		Playbooks:     []string{kubesprayUpgrade, kubesprayFacts},
		VersionProbe:  "grep '^version:' galaxy.yml",
		Probes:        host.Probes{"checksums": checksums},
		OldestAnsible: version.New(2, 11),
		Groups:        map[string][]string{},
	}
	for _, h := range in.ControlPlane() {
		if h.InGroup(controlPlaneGroup) {
			need.Groups[controlPlaneGroup] = append(need.Groups[controlPlaneGroup], h.Name)
		}
	}
	return need
}

func (kubespray) WayBack(n *actions.Node) string {
	return n.Backups() + " Kubespray has no way back but forward: mend the cause and run the same command again. Its recover-control-plane.yml restores etcd from a snapshot."
}
