package kubeadm

import (
	"fmt"
	"strconv"
	"strings"

	"nodelift/internal/eviction"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/playbook"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
)

func (Platform) Procedure(in *preflight.Input, h *facts.Host) finding.Finding {
	m, upgrade := h.Machine, in.Operation == preflight.Upgrade
	switch file := kubeletFlags(m)["config"]; {
	case builtByKubespray(m) && upgrade:
		return preflight.Blocker("Kubespray built this host and not the control plane; a package would not replace its kubelet").
			WithRemedy("Upgrade it with Kubespray, and leave it out with --limit.")
	case file != "" && file != configFile(m):
		return preflight.Blocker("the kubelet loads %s, which neither kubeadm nor Kubespray manages", file).
			WithRemedy("Upgrade this host with the tool that built it.")
	case upgrade && (m.Installed["kubelet"] == "" || m.Installed["kubeadm"] == "") && m.Intent == nil:
		return preflight.Blocker("kubeadm and the kubelet are not installed from deb or rpm packages").
			WithRemedy("Upgrade this host as it was installed, and leave it out with --limit.")
	}
	return finding.Finding{}
}

func (Platform) FromPackages(h *facts.Host) bool { return !builtByKubespray(h.Machine) }

func (Platform) Drains(*preflight.Input, *facts.Host) bool { return true }

func (Platform) PassedThrough(*preflight.Input, *facts.Host) []version.Version { return nil }

func (Platform) PlaybookNeed(*preflight.Input) *playbook.Need { return nil }

func (Platform) EvictionSources(_ *preflight.Input, h *facts.Host) []preflight.EvictionSource {
	settings := h.Machine.Kubelet.Eviction
	return []preflight.EvictionSource{{
		Name: configFile(h.Machine), Settings: settings,
		Content: configText(h.Machine), Kind: configKind, Write: eviction.Settings.WriteKubeletConfiguration,
		ByHand: func(corrected eviction.Settings) string {
			if builtByKubespray(h.Machine) {
				return "The file belongs to Kubespray, whose next run would undo an edit. Set eviction_hard and the reservations in the inventory, and run it."
			}
			if edits := corrected.FlagEdits(settings); len(edits) > 0 {
				return "Flags override the file, so change the kubelet's flags:\n" + strings.Join(edits, "\n")
			}
			return ""
		},
	}}
}

func (Platform) SwapMustGo(_ *preflight.Input, h *facts.Host) (bool, string) {
	if h.Machine.Kubelet.KeepsSwap {
		return false, "The kubelet is set to accept swap (failSwapOn: false)."
	}
	return true, "With swap on, the kubelet exits at its next start, however long it has run."
}

func (Platform) PackageNames(_ *preflight.Input, h *facts.Host) []string {
	if h.Machine.Installed["kubectl"] == "" {
		return []string{"kubeadm", "kubelet"}
	}
	return []string{"kubeadm", "kubelet", "kubectl"}
}

func (Platform) PackageRemedy(target version.Version, h *facts.Host) string {
	if found := sources(h.Machine); len(found) > 0 {
		return fmt.Sprintf("The repository in %s was asked with v%s in its URL. Let it serve that minor, or name a version that it has with --to.", found[0].Path, target.Minor())
	}
	return fmt.Sprintf("Add a repository that has %s.", target)
}

// DiskNeed allows for the packages, and on a control plane for its images and two copies of etcd: ours and kubeadm's.
func (Platform) DiskNeed(h *facts.Host, path string) int64 {
	const packageSpace, imageSpace = 512 << 20, 1 << 30
	if path != "/var" || !h.Roles.ControlPlane {
		return packageSpace
	}
	etcdSize, _ := strconv.ParseInt(h.Machine.Answers.Line("etcd-size"), 10, 64)
	return packageSpace + imageSpace + 2*etcdSize
}
