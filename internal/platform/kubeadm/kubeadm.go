// Package kubeadm upgrades clusters that kubeadm built from apt packages.
package kubeadm

import (
	"regexp"
	"strconv"
	"strings"

	"nodelift/internal/eviction"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/packages"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

const (
	unit       = "kubelet"
	configPath = "/var/lib/kubelet/config.yaml"
	configKind = "KubeletConfiguration"
	manifests  = "/etc/kubernetes/manifests"
)

// sharedConfig is the ConfigMap that kubeadm writes every node's configPath from.
var sharedConfig = kube.ConfigMapKey{Namespace: "kube-system", Name: "kubelet-config"}

// Platform implements platform.Platform.
type Platform struct{}

func (Platform) Name() string { return "kubeadm" }

func (Platform) Layout() facts.Layout {
	return facts.Layout{
		Unit:            unit,
		KubeletRoot:     "/var/lib/kubelet",
		AdminKubeconfig: "/etc/kubernetes/admin.conf",
		Packages:        packages.Apt{},
		PackageNames:    []string{"kubeadm", "kubelet", "kubectl"},
		Probes: host.Probes{
			"config": host.Cat(configPath),
			// All that the next start will take flags from, weakest first.
			"flags":        "systemctl show -p Environment -p ExecStart " + unit + "; cat /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet /etc/sysconfig/kubelet",
			"apiserver":    "grep image: " + manifests + "/kube-apiserver.yaml",
			"stacked-etcd": "[ -e " + manifests + "/etcd.yaml ]",
			"etcd-size":    "stat -c %s /var/lib/etcd/member/snap/db",
			"apt-sources":  "grep -rls core:/stable: /etc/apt/sources.list /etc/apt/sources.list.d",
		},
		ConfigMaps:  []kube.ConfigMapKey{sharedConfig},
		ReadKubelet: readKubelet,
		Release:     sameVersion,
		Kubernetes:  sameVersion,
	}
}

func sameVersion(v version.Version) version.Version { return v }

func readKubelet(m *facts.Machine) facts.Kubelet {
	config, _ := yamlmap.Parse(m.Answers["config"].Text, configKind)
	flags := kubeletFlags(m)
	keepsSwap := config["failSwapOn"] == false
	if value, given := flags["fail-swap-on"]; given { // flags win over the file, and a bare one means true
		failSwapOn, err := strconv.ParseBool(value)
		keepsSwap = err == nil && !failSwapOn
	}
	return facts.Kubelet{
		Installed: version.Of(m.Installed["kubelet"]),
		NodeName:  flags["hostname-override"],
		KeepsSwap: keepsSwap,
		Eviction:  eviction.FromKubeletConfiguration(config, flags),
	}
}

// A flag's value follows = or a space, and may be quoted.
var flagSyntax = regexp.MustCompile(`--([a-z][a-z0-9-]*)(?:(?:=|[ \t]+)["']?([^\s"';-][^\s"';]*))?`)

// kubeletFlags returns the flags, without dashes, that the kubelet will get at its next start.
func kubeletFlags(m *facts.Machine) map[string]string {
	flags := map[string]string{}
	for line := range strings.Lines(m.Answers["flags"].Text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			for _, match := range flagSyntax.FindAllStringSubmatch(line, -1) {
				flags[match[1]] = match[2]
			}
		}
	}
	return flags
}

var imageTag = regexp.MustCompile(`kube-apiserver[^:\s]*:(v[\d.]+)`)

// apiServerVersion returns the version in the host's own manifest.
// The API's address may lead to another host, so it cannot be asked.
func apiServerVersion(h *facts.Host) version.Version {
	if h.Machine != nil {
		if match := imageTag.FindStringSubmatch(h.Machine.Answers["apiserver"].Text); match != nil {
			return version.Of(match[1])
		}
	}
	return version.Version{}
}

func hasStackedEtcd(h *facts.Host) bool { return h.Machine.Answers["stacked-etcd"].OK }
