// Package openshift upgrades OpenShift 3.x clusters that openshift-ansible built.
package openshift

import (
	"fmt"
	"slices"
	"strings"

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
	groups  []string
}

// New reads the cluster-wide settings from the inventory's nodes.
func New(hosts []*inventory.Host) *Platform {
	p := &Platform{}
	for _, h := range hosts {
		if !h.Roles().IsNode() {
			continue
		}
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

func (p *Platform) named(suffixes ...string) []string {
	names := make([]string, len(suffixes))
	for i, suffix := range suffixes {
		names[i] = p.service + suffix
	}
	return names
}

func (p *Platform) Layout() facts.Layout {
	layout := facts.Layout{
		Unit:            p.unit(),
		KubeletRoot:     "/var/lib/origin/openshift.local.volumes",
		AdminKubeconfig: "/etc/origin/master/admin.kubeconfig",
		Packages:        packages.Yum{Excluder: "/sbin/" + p.service + "-excluder", RuntimeExcluder: "/sbin/" + p.service + "-docker-excluder"},
		PackageNames:    append(p.named("", "-hyperkube", "-node", "-clients", "-excluder", "-docker-excluder"), "docker", "openvswitch"),
		Probes: host.Probes{
			"config":           host.Cat(configPath),
			"bootstrap-config": host.Cat(bootstrapConfigPath),
			"bootstrap-token":  "grep -q token: " + bootstrapKubeconfig,
			"sysconfig":        host.Cat(p.sysconfig()),
			"unit-file":        host.Cat(p.unitPath()),
			"name-override":    host.Cat(nameOverridePath),
			"launcher":         "[ -e " + launcherPath + " ]",
			"atomic":           "[ -e /run/ostree-booted ]",
		},
		ApprovesCertificates: true,
		ReadKubelet:          p.readKubelet,
		Release:              func(kubernetes version.Version) version.Version { return version.New(3, kubernetes.MinorNumber()) },
	}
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

func (p *Platform) readKubelet(m *facts.Machine) facts.Kubelet {
	_, content := currentConfig(m)
	config, _ := yamlmap.Parse(content, configKind)
	kubelet := facts.Kubelet{
		Installed: version.Of(m.Installed[p.unit()]),
		NodeName:  config.Text("nodeName"),
		KeepsSwap: argument(config, "fail-swap-on") == "false",
	}
	if m.Answers["bootstrap-token"].OK {
		kubelet.BootstrapUser = "system:serviceaccount:openshift-infra:node-bootstrapper"
	}
	return kubelet
}

// argument returns one of a node configuration's kubeletArguments, its items joined by commas.
func argument(config yamlmap.Map, name string) string {
	items, _ := config.Get("kubeletArguments." + name).([]any)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ",")
}
