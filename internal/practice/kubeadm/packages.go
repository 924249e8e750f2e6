package kubeadm

import (
	"fmt"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

// repository is laid out as pkgs.k8s.io is. The format is deb or rpm.
func (r Release) repository(format string) string {
	return fmt.Sprintf("%s/core:/stable:/v1.%d/%s", machine.Mirror, r.Minor, format)
}

const kubeletUnit = `[Unit]
Description=kubelet: The Kubernetes Node Agent

[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10

[Install]
WantedBy=multi-user.target
`

const kubeletDropIn = `[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=` + kubeletKubeconfig + `"
Environment="KUBELET_CONFIG_ARGS=--config=` + kubeletConfigFile + `"
EnvironmentFile=-` + kubeletFlagsFile + `
EnvironmentFile=-%s
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
`

// programs are the three that every node has, each in a package of its name.
var programs = []string{"kubeadm", "kubectl", "kubelet"}

func (r Release) packages(rpm bool) (all []machine.Package) {
	format, build, extraArgs := "deb", "1.1", "/etc/default/kubelet"
	if rpm {
		format, build, extraArgs = "rpm", "150500.1.1", "/etc/sysconfig/kubelet"
	}
	for _, name := range programs {
		k := machine.Package{
			Name: name, Version: r.Number(), Release: build, Repo: r.repository(format),
			Files: map[string]string{"/usr/bin/" + name: shell.Binary(name, r.Number())},
		}
		switch name {
		case "kubeadm":
			k.Files["/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf"] = fmt.Sprintf(kubeletDropIn, extraArgs)
		case "kubelet":
			k.Files["/usr/lib/systemd/system/kubelet.service"], k.Config = kubeletUnit, map[string]string{extraArgs: "KUBELET_EXTRA_ARGS=\n"}
		}
		all = append(all, k)
	}
	return all
}

const containerdVersion = "2.1.4"

func containerdPackage(rpm bool) machine.Package {
	file, unit := machine.Daemon("containerd")
	k := machine.Package{Name: "containerd", Version: containerdVersion, Release: "1", Repo: machine.DebianRepo, Files: map[string]string{file: unit}}
	if rpm {
		k.Repo = machine.RockyRepo
	}
	return k
}

// Catalog returns every package of every release, as RPMs or as debs.
func Catalog(rpm bool) []machine.Package {
	all := []machine.Package{containerdPackage(rpm)}
	for _, r := range Releases() {
		all = append(all, r.packages(rpm)...)
	}
	return all
}
