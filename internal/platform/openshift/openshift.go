// Package openshift upgrades OpenShift 3.x clusters that openshift-ansible built.
package openshift

import (
	"fmt"
	"slices"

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
		if group, _ := text(h, "openshift_node_group_name"); dnsName.MatchString(group) && !slices.Contains(p.groups, group) {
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

func (p *Platform) Name() string { return "OpenShift" }
