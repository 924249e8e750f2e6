// Package kubeadm upgrades clusters that kubeadm built from apt packages.
package kubeadm

import (
	"regexp"
	"strconv"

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

	adminKubeconfig = "/etc/kubernetes/admin.conf"
)

// sharedConfig is the ConfigMap that kubeadm writes every node's configPath from.
var sharedConfig = kube.ConfigMapKey{Namespace: "kube-system", Name: "kubelet-config"}

// Platform implements platform.Platform.
type Platform struct{}

func (Platform) Name() string { return "kubeadm" }

func (Platform) Layout() facts.Layout {
	layout := facts.Layout{
		Unit:            unit,
		KubeletRoot:     "/var/lib/kubelet",
		AdminKubeconfig: adminKubeconfig,
		Packages:        packages.Apt{},
		PackageNames:    []string{"kubeadm", "kubelet", "kubectl"},
		Probes: host.Probes{
			"config":       host.Cat(configPath),
			"flags":        "systemctl show -p Environment -p ExecStart " + unit,
			"apiserver":    "grep image: " + manifests + "/kube-apiserver.yaml",
			"stacked-etcd": "[ -e " + manifests + "/etcd.yaml ]",
			"etcd-size":    "stat -c %s /var/lib/etcd/member/snap/db",
			"apt-sources":  packages.SourcesProbe,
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
	for _, file := range flagFiles {
		layout.Probes[file] = host.Cat(file)
	}
	for _, pod := range staticPods {
		layout.Probes[manifestOf(pod)] = `grep -E '^ *- ["'\'']?--' ` + manifestOf(pod)
	}
	return layout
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
