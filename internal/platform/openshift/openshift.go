// Package openshift upgrades OpenShift 3.x clusters that openshift-ansible built.
package openshift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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
	nodeDir             = "/etc/origin/node"
	configPath          = nodeDir + "/node-config.yaml"
	bootstrapConfigPath = nodeDir + "/bootstrap-node-config.yaml"
	bootstrapKubeconfig = nodeDir + "/bootstrap.kubeconfig"
	nameOverridePath    = "/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE"
	launcherPath        = "/usr/local/bin/openshift-node"
	volumesDir          = "/var/lib/origin/openshift.local.volumes"
	configKind          = "NodeConfig"
	// groupNamespace holds the node groups' ConfigMaps and the sync pods.
	groupNamespace = "openshift-node"
)

var serviceTypes = map[string]string{"origin": "origin", "openshift-enterprise": "atomic-openshift"}

// Platform implements platform.Platform.
type Platform struct {
	// service is the prefix of the deployment type's packages and units.
	service string
	// typeErr is why the deployment type is not known.
	typeErr error
	// hosts is the whole inventory, and nodes its hosts that run a kubelet.
	hosts, nodes []*inventory.Host
	groups       []string
}

// New reads the cluster-wide settings from the inventory's nodes.
func New(hosts []*inventory.Host) *Platform {
	p := &Platform{hosts: hosts, nodes: slices.DeleteFunc(slices.Clone(hosts), func(h *inventory.Host) bool { return !h.Roles().IsNode() })}
	for _, h := range p.nodes {
		if p.service == "" {
			p.service, p.typeErr = serviceType(h)
		}
		if group, _ := text(h, "openshift_node_group_name"); groupName.MatchString(group) && !slices.Contains(p.groups, group) {
			p.groups = append(p.groups, group)
		}
	}
	return p
}

func serviceType(h *inventory.Host) (string, error) {
	for _, name := range []string{"openshift_deployment_type", "deployment_type"} {
		value, err := h.Var(name)
		if err != nil {
			return "origin", err
		}
		if service, known := serviceTypes[value.Text()]; known {
			return service, nil
		}
		if value.Defined() {
			return "origin", fmt.Errorf("%s: %s is %q, not origin or openshift-enterprise", value.Origin(), name, value.Text())
		}
	}
	return "origin", fmt.Errorf("the inventory does not set openshift_deployment_type for %s", h.Name)
}

// text returns a variable's text, which is empty when it is not set.
func text(h *inventory.Host, name string) (string, error) {
	value, err := h.Var(name)
	if err != nil || !value.Defined() {
		return "", err
	}
	return value.Text(), nil
}

func (p *Platform) Name() string { return "OpenShift" }

func (p *Platform) unit() string      { return p.service + "-node" }
func (p *Platform) sysconfig() string { return "/etc/sysconfig/" + p.unit() }

// named puts the deployment type's prefix in place of T.
func (p *Platform) named(patterns ...string) []string {
	names := make([]string, len(patterns))
	for i, pattern := range patterns {
		names[i] = strings.Replace(pattern, "T", p.service, 1)
	}
	return names
}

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

func groupConfigMap(group string) kube.ConfigMapKey {
	return kube.ConfigMapKey{Namespace: groupNamespace, Name: group}
}

// currentConfig returns the file that the node's service would load now.
func currentConfig(m *facts.Machine) (path, content string) {
	if !m.Answers["config"].OK && m.Answers["bootstrap-config"].OK {
		return bootstrapConfigPath, m.Answers["bootstrap-config"].Text
	}
	return configPath, m.Answers["config"].Text
}

// currentSettings is empty when that file does not parse, which the node-config check reports.
func currentSettings(m *facts.Machine) yamlmap.Map {
	_, content := currentConfig(m)
	settings, _ := yamlmap.Parse(content, configKind)
	return settings
}

func (p *Platform) readKubelet(m *facts.Machine) facts.Kubelet {
	settings := currentSettings(m)
	kubelet := facts.Kubelet{
		// A host without the RPM runs the image that its environment file names.
		Installed: version.Of(cmp.Or(m.Installed[p.unit()], host.Properties(m.Answers["sysconfig"].Text)["IMAGE_VERSION"])),
		NodeName:  settings.Text("nodeName"),
		KeepsSwap: argument(settings, "fail-swap-on") == "false",
		Eviction:  eviction.FromArguments(settings),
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
