package openshift

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/kube"
	"nodelift/internal/preflight"
	"nodelift/internal/yamlmap"
)

// dnsName is what a ConfigMap or a domain may be called. It also keeps the name harmless in a file that a shell reads.
var dnsName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`)

// stockGroup matches the groups that exist when the inventory defines none.
var stockGroup = regexp.MustCompile(`^node-config-(master|infra|compute|master-infra|all-in-one)(-crio)?$`)

// nodeGroup is where a bootstrapped node gets its configuration from.
type nodeGroup struct {
	name string
	// nodeName overrides the host name, and is appended to the group's file.
	nodeName string
}

func groupOf(h *facts.Host) (nodeGroup, error) {
	name, err := text(h.Host, "openshift_node_group_name")
	if err != nil {
		return nodeGroup{}, err
	}
	override, err := text(h.Host, "openshift_kubelet_name_override")
	return nodeGroup{name: name, nodeName: cmp.Or(strings.ToLower(override), h.Machine.Answers.Line("name-override"))}, err
}

// groupEdit is one entry of a group's edits in openshift_node_groups.
type groupEdit struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

// definedEdits returns the group's edits in the inventory, and whether the inventory, or its defaults, define the group.
func definedEdits(h *facts.Host, name string) ([]groupEdit, bool, error) {
	value, err := h.Var("openshift_node_groups")
	if err != nil || !value.Defined() {
		return nil, stockGroup.MatchString(name), err
	}
	source, isText := value.Data().(string)
	if !isText {
		encoded, _ := json.Marshal(value.Data())
		source = string(encoded)
	}
	var groups []struct {
		Name  string
		Edits []groupEdit
	}
	if err := yaml.Unmarshal([]byte(source), &groups); err != nil {
		return nil, false, fmt.Errorf("%s: openshift_node_groups is not a list of groups: %w", value.Origin(), err)
	}
	for _, group := range groups {
		if group.Name == name {
			return group.Edits, true, nil
		}
	}
	return nil, false, nil
}

// groupSettings returns what the group will give its nodes: its ConfigMap, and
// the inventory's edits too if this run is going to create or update that.
func groupSettings(in *preflight.Input, h *facts.Host, name string) (yamlmap.Map, error) {
	key, settings := groupConfigMap(name), yamlmap.Map{}
	configMap := in.API.ConfigMaps[key]
	if configMap != nil {
		var err error
		if settings, err = yamlmap.Parse(configMap.Data[configKey], configKind); err != nil {
			return nil, fmt.Errorf("%s in the ConfigMap %s is of no use: %w", configKey, key, err)
		}
	}
	if !createsGroups(in) {
		if configMap == nil {
			return nil, fmt.Errorf("the node group %s has no ConfigMap in %s", name, groupNamespace)
		}
		return settings, nil
	}
	edits, defined, err := definedEdits(h, name)
	if err == nil && !defined && configMap == nil {
		err = fmt.Errorf("the node group %s is not in openshift_node_groups, and has no ConfigMap", name)
	}
	for _, edit := range edits {
		settings.Set(edit.Key, edit.Value)
	}
	return settings, err
}

func judgeGroup(in *preflight.Input, h *facts.Host) finding.Finding {
	group, err := groupOf(h)
	if err != nil {
		return preflight.Blocker("%v", err)
	}
	if !dnsName.MatchString(group.name) {
		return preflight.Blocker("the host has no usable openshift_node_group_name").
			WithRemedy("From 3.10 a node gets its configuration from its group. Set the variable, for instance to node-config-compute.")
	}
	settings, err := groupSettings(in, h, group.name)
	if err != nil {
		return preflight.Blocker("%v", err).WithRemedy("Correct openshift_node_group_name, or define the group in openshift_node_groups and run openshift_node_group.yml.")
	}
	if name := cmp.Or(group.nodeName, strings.ToLower(h.Machine.Hostname)); name != h.Node.Name {
		return preflight.Blocker("from 3.10 the host would register as %s, and not as %s", name, h.Node.Name).
			WithRemedy("Set openshift_kubelet_name_override=" + h.Node.Name + " for this host.")
	}
	if bootstrapped(h.Machine) {
		return preflight.OK("%s comes from the node group %s", configKey, group.name)
	}
	if dropped := droppedSettings(h.Machine.Kubelet.Config, settings); len(dropped) > 0 {
		return preflight.Blocker("the upgrade would drop settings of this host that its node group %s lacks", group.name).
			WithEvidence(describeEdits(dropped)).
			WithRemedy("Add those to the group's edits in openshift_node_groups, and once the masters are at 3.10 run openshift_node_group.yml. To let them go, pass --ignore-check node-config.")
	}
	return preflight.Planned("%s will come from the node group %s", configKey, group.name)
}

// notCarried lists the arguments that need no edit: labels stay on the Node, and the group's template has its own of the rest.
var notCarried = []string{"node-labels", "cloud-provider", "cloud-config", "bootstrap-kubeconfig", "cert-dir", "pod-manifest-path", "rotate-certificates"}

// droppedSettings returns the edits that would give the group what the host has today.
func droppedSettings(own, group yamlmap.Map) []groupEdit {
	var dropped []groupEdit
	arguments, _ := own["kubeletArguments"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		kept := strings.Split(argument(group, name), ",")
		lost := slices.ContainsFunc(strings.Split(argument(own, name), ","), func(item string) bool {
			return item != "" && !slices.Contains(kept, item) && !strings.HasPrefix(item, "RotateKubelet")
		})
		if lost && !slices.Contains(notCarried, name) {
			dropped = append(dropped, groupEdit{Key: "kubeletArguments." + name, Value: arguments[name]})
		}
	}
	if address := own.Text("nodeIP"); address != "" && address != group.Text("nodeIP") {
		dropped = append(dropped, groupEdit{Key: "nodeIP", Value: address})
	}
	return dropped
}

func describeEdits(edits []groupEdit) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, edit := range edits {
		_ = encoder.Encode(edit) // it was parsed from YAML
	}
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", ",\n")
}

func groupConfigMap(group string) kube.ConfigMapKey {
	return kube.ConfigMapKey{Namespace: groupNamespace, Name: group}
}
