// Package kubeadm upgrades clusters that kubeadm built, from packages or under Kubespray.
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
	"nodelift/inventory"
)

const (
	unit       = "kubelet"
	configPath = "/var/lib/kubelet/config.yaml"
	configKind = "KubeletConfiguration"
	manifests  = "/etc/kubernetes/manifests"

	adminKubeconfig = "/etc/kubernetes/admin.conf"
)

// sharedConfig is the ConfigMap that kubeadm writes every node's configPath from.
var sharedConfig = kube.ConfigMapKey{Namespace: "kube-system", Name: "kubelet-config"}

// Platform implements platform.Platform.
type Platform struct {
	// Patches is the directory, on every host, that kubeadm is given as --patches.
	Patches string
	// Hosts is the whole inventory.
	Hosts []*inventory.Host
}

func (Platform) Name() string { return "kubeadm" }

func (p Platform) Layout() facts.Layout {
	layout := facts.Layout{
		Unit:            unit,
		KubeletRoot:     "/var/lib/kubelet",
		AdminKubeconfig: adminKubeconfig,
		Managers:        []packages.Manager{packages.Apt{}, packages.Dnf{}},
		PackageNames:    []string{"kubeadm", "kubelet", "kubectl"},
		Probes: host.Probes{
			"kubelet":      kubesprayKubelet,
			"flags":        "systemctl show -p Environment -p ExecStart " + unit,
			"apiserver":    "grep image: " + manifests + "/kube-apiserver.yaml",
			"stacked-etcd": "[ -e " + manifests + "/etcd.yaml ]",
			"etcd-size":    "stat -c %s /var/lib/etcd/member/snap/db",
			"sources":      packages.SourcesProbe,
			"edited":       packages.Apt{}.Edited([]string{"kubeadm", "kubelet"}),
			"cgroups":      "stat -fc %T /sys/fs/cgroup",
			"static-pods":  "grep -lE '^  name: (etcd|kube-(apiserver|controller-manager|scheduler))[[:space:]]*$' " + manifests + "/*",
		},
		FollowUp:     schedulerConfigProbe,
		ConfigMaps:   []kube.ConfigMapKey{sharedConfig, clusterConfig},
		Certificates: certificateFiles,
		Etcd:         etcdFiles,
		OwnAPI:       ownAPI,
		ImageProbe:   imageProbe,
		ReadKubelet:  readKubelet,
		Release:      sameVersion,
		Kubernetes:   sameVersion,
	}
	for _, file := range append([]string{configPath, kubesprayConfig, kubesprayFlags}, flagFiles...) {
		layout.Probes[file] = host.Cat(file)
	}
	for _, pod := range staticPods {
		layout.Probes[manifestOf(pod)] = `grep -E '^ *- ["'\'']?--' ` + manifestOf(pod)
	}
	if p.Patches != "" {
		layout.Probes["patches"] = "[ -d " + host.Quote(p.Patches) + " ]"
	}
	return layout
}

func sameVersion(v version.Version) version.Version { return v }

// configFile returns the file that the host's kubelet loads.
func configFile(m *facts.Machine) string {
	if builtByKubespray(m) {
		return kubesprayConfig
	}
	return configPath
}

func configText(m *facts.Machine) string { return m.Answers[configFile(m)].Text }

func readKubelet(m *facts.Machine) facts.Kubelet {
	config, _ := yamlmap.Parse(configText(m), configKind)
	flags := kubeletFlags(m)
	keepsSwap := config["failSwapOn"] == false
	if value, given := flags["fail-swap-on"]; given { // flags win over the file, and a bare one means true
		failSwapOn, err := strconv.ParseBool(value)
		keepsSwap = err == nil && !failSwapOn
	}
	installed := m.Installed["kubelet"]
	if builtByKubespray(m) {
		installed = strings.TrimPrefix(m.Answers.Line("kubelet"), "Kubernetes ")
	}
	return facts.Kubelet{
		Installed: version.Of(installed),
		NodeName:  flags["hostname-override"],
		KeepsSwap: keepsSwap,
		Eviction:  eviction.FromKubeletConfiguration(config, flags),
	}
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

func runsEtcd(h *facts.Host) bool {
	return h.Roles.Etcd || (h.Machine != nil && h.Machine.Answers["stacked-etcd"].OK)
}
