package practice

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/tree"
)

func (c *Cluster) inventoryText() string {
	var masters, nodes, balancers strings.Builder
	for _, h := range c.hosts {
		line := fmt.Sprintf("%s ansible_host=127.0.0.1 ansible_port=%d", h.name, h.server.Port)
		if h.role == balancer {
			fmt.Fprintln(&balancers, line)
			continue
		}
		if slices.Contains(c.scenario.Containerized, h.name) {
			line += " containerized=true"
		}
		fmt.Fprintf(&nodes, "%s openshift_node_group_name=%s\n", line, c.group(h.role).Name())
		if h.role == master {
			fmt.Fprintln(&masters, h.name)
		}
	}
	deploymentType, _ := c.scenario.deployment()
	variables := append([]string{
		"ansible_user=" + tree.Login,
		"ansible_become=true",
		"ansible_ssh_private_key_file='" + c.file(keyFile) + "'",
		"ansible_ssh_common_args='-o UserKnownHostsFile=" + sshOptionValue(c.file("known_hosts")) + "'",
		"openshift_deployment_type=" + deploymentType,
		"openshift_release=" + c.scenario.Target,
		"openshift_master_cluster_hostname=" + openshift.APIHost,
		"nodelift_settle=200ms",
		"nodelift_playbook_host=" + c.playbookHost().name,
	}, c.scenario.Variables...)
	if len(c.scenario.KubeletArguments) > 0 {
		var groups strings.Builder
		encoder := json.NewEncoder(&groups)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(c.groups()) // plain strings cannot fail
		variables = append(variables, "openshift_node_groups="+strings.TrimSpace(groups.String()))
	}
	return fmt.Sprintf(`# The practice cluster %q. Its hosts answer only while it is being served.

[OSEv3:children]
masters
etcd
nodes
lb

[OSEv3:vars]
%s

[masters]
%s
[etcd]
%[3]s
[nodes]
%s
[lb]
%s`, c.scenario.Name, strings.Join(variables, "\n"), &masters, &nodes, &balancers)
}

// sshOptionValue quotes a path with blanks three times over: the inventory's
// value is a Python string, which is split into words, and ssh splits its option again.
func sshOptionValue(path string) string {
	if !strings.ContainsAny(path, " \t#") {
		return path
	}
	return `"\\"` + path + `\\""`
}
