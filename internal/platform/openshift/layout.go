package openshift

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"nodelift/internal/eviction"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/packages"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

func (p *Platform) Layout() facts.Layout {
	names := []string{"T-master", "T-excluder", "T-docker-excluder", "docker"}
	for _, h := range hops {
		names = append(names, h.packages...)
	}
	layout := facts.Layout{
		Unit:            p.unit(),
		KubeletRoot:     volumesDir,
		AdminKubeconfig: masterDir + "/admin.kubeconfig",
		Managers:        []packages.Manager{packages.Yum{Excluder: "/sbin/" + p.service + "-excluder", RuntimeExcluder: "/sbin/" + p.service + "-docker-excluder"}},
		PackageNames:    slices.Compact(slices.Sorted(slices.Values(p.named(names...)))),
		Probes: host.Probes{
			"config":           host.Cat(configPath),
			"bootstrap-config": host.Cat(bootstrapConfigPath),
			"bootstrap-token":  "grep -q token: " + bootstrapKubeconfig,
			"sysconfig":        host.Cat(p.sysconfig()),
			"unit-file":        host.Cat(p.unitPath()),
			"name-override":    host.Cat(nameOverridePath),
			"launcher":         "[ -e " + launcherPath + " ]",
			"atomic":           "[ -e /run/ostree-booted ]",
			"installed-at":     "rpm -q --qf '%{INSTALLTIME}' " + p.unit(),
			"master-config":    host.Cat(masterConfigPath),
			"controllers":      "[ -e " + masterConfigPath + " ] && " + host.UnitProbe(p.service+"-master-controllers"),
		},
		FollowUp: func(m *facts.Machine) host.Probes {
			if path := policyPath(m); path != "" && path != stockPolicyPath {
				return policyProbes(path)
			}
			return nil
		},
		ApprovesCertificates: true,
		Certificates:         certificateFiles,
		Etcd:                 etcdAccess,
		OwnAPI:               ownAPIAddress,
		ImageProbe:           imageProbe,
		ReadKubelet:          p.readKubelet,
		Release:              releaseOf,
		Kubernetes:           kubernetesOf,
	}
	maps.Copy(layout.Probes, policyProbes(stockPolicyPath))
	for _, group := range p.groups {
		layout.ConfigMaps = append(layout.ConfigMaps, groupConfigMap(group))
	}
	return layout
}

// currentConfig returns the file that the node's service would load now.
func currentConfig(m *facts.Machine) (path, content string) {
	if !m.Answers["config"].OK && m.Answers["bootstrap-config"].OK {
		return bootstrapConfigPath, m.Answers["bootstrap-config"].Text
	}
	return configPath, m.Answers["config"].Text
}

func (p *Platform) readKubelet(m *facts.Machine) facts.Kubelet {
	_, content := currentConfig(m)
	settings, _ := yamlmap.Parse(content, configKind) // the node-config check reports a file that does not parse
	kubelet := facts.Kubelet{
		// A host without the RPM runs the image that its environment file names.
		Installed: version.Of(cmp.Or(m.Installed[p.unit()], host.Properties(m.Answers["sysconfig"].Text)["IMAGE_VERSION"])),
		NodeName:  settings.Text("nodeName"),
		KeepsSwap: argument(settings, "fail-swap-on") == "false",
		Eviction:  eviction.FromArguments(settings),
		Config:    settings,
	}
	if m.Answers["bootstrap-token"].OK {
		kubelet.BootstrapUser = "system:serviceaccount:openshift-infra:node-bootstrapper"
	}
	return kubelet
}

// argument returns one of a node configuration's kubeletArguments, its items joined by commas.
func argument(settings yamlmap.Map, name string) string {
	return strings.Join(settings.Texts("kubeletArguments."+name), ",")
}

// resolve finds a file that a configuration in dir names.
func resolve(dir, file string) string {
	if path.IsAbs(file) {
		return file
	}
	return path.Join(dir, file)
}
