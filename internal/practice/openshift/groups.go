package openshift

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const configKey = "node-config.yaml"

// Group is the nodes of one role.
type Group struct {
	// Role is "master", "infra" or "compute".
	Role             string
	KubeletArguments map[string][]string
}

// Name is that of the group's ConfigMap.
func (g Group) Name() string { return "node-config-" + g.Role }

// Label is the node label of the group's role.
func (g Group) Label() string { return "node-role.kubernetes.io/" + g.Role }

// Definition returns the group as an inventory would give it.
func (g Group) Definition() GroupDefinition {
	d := GroupDefinition{Name: g.Name(), Labels: []string{g.Label() + "=true"}}
	for _, name := range slices.Sorted(maps.Keys(g.KubeletArguments)) {
		d.Edits = append(d.Edits, Edit{"kubeletArguments." + name, g.KubeletArguments[name]})
	}
	return d
}

// GroupDefinition is an entry of openshift_node_groups.
type GroupDefinition struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	Edits  []Edit   `json:"edits,omitempty"`
}

// Edit sets the value at a dotted path of a YAML file.
type Edit struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

func applyEdits(text string, edits ...Edit) (string, error) {
	root := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &root); err != nil || root == nil {
		return "", cmp.Or(err, errors.New("the file is empty"))
	}
	for _, edit := range edits {
		at, keys := root, strings.Split(edit.Key, ".")
		for _, key := range keys[:len(keys)-1] {
			inner, ok := at[key].(map[string]any)
			if !ok {
				inner = map[string]any{}
				at[key] = inner
			}
			at = inner
		}
		at[keys[len(keys)-1]] = edit.Value
	}
	edited, err := yaml.Marshal(root)
	return string(edited), err
}

// config returns the group's node-config.yaml, starting from the template if there is none yet.
func (d GroupDefinition) config(release Release, existing string) (string, error) {
	labels := Edit{"kubeletArguments.node-labels", []string{strings.Join(d.Labels, ",")}}
	return applyEdits(cmp.Or(existing, setup{Release: release}.render(configKey)), append([]Edit{labels}, d.Edits...)...)
}

// DefineGroup creates a group's ConfigMap, or applies its edits to the one that exists.
func (p *Platform) DefineGroup(release Release, group GroupDefinition) error {
	// This fails if the ConfigMap exists, and the update fails if it does not.
	_, _ = p.Store.ConfigMaps.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: SyncNamespace, Name: group.Name}})
	_, err := p.Store.ConfigMaps.Update(SyncNamespace, group.Name, func(configMap *corev1.ConfigMap) error {
		config, err := group.config(release, configMap.Data[configKey])
		configMap.Data = map[string]string{configKey: config}
		return err
	})
	return err
}
