package kubeadm

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"
)

// patchFile is target[suffix][+type].extension.
var patchFile = regexp.MustCompile(`^(etcd|kube-apiserver|kube-controller-manager|kube-scheduler|kubeletconfiguration)[^+]*?(?:\+(strategic|merge|json))?\.(?:json|yaml)$`)

// patch applies the files of --patches that are for the target, in the order of their names.
func (c *command) patch(target, text string) (string, error) {
	if !c.options.Has("patches") {
		return text, nil
	}
	dir := c.options.Get("patches", "")
	entries, err := c.process.FS.ReadDir(dir)
	if err != nil {
		return "", fmt.Errorf("could not list patch files for path %q: %w", dir, err)
	}
	for _, entry := range entries {
		match := patchFile.FindStringSubmatch(entry.Name())
		if match == nil || match[1] != target {
			continue
		}
		if text, err = applyPatch(text, c.process.FS.Text(path.Join(dir, entry.Name())), match[2]); err != nil {
			return "", fmt.Errorf("could not apply the patch %s to %q: %w", entry.Name(), target, err)
		}
		c.process.Linef("[patches] Applied patch %s to target %q", entry.Name(), target)
	}
	return text, nil
}

func applyPatch(text, patch, kind string) (string, error) {
	var document, change any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	if kind != "json" {
		err := yaml.Unmarshal([]byte(patch), &change)
		return encode(merge(document, change, kind != "merge")), err
	}
	var operations jsonpatch.Patch
	if err := yaml.Unmarshal([]byte(patch), &operations); err != nil {
		return "", err
	}
	data, _ := json.Marshal(document) // it has just been decoded
	data, err := operations.Apply(data)
	if err != nil {
		return "", err
	}
	data, err = yaml.JSONToYAML(data)
	return string(data), err
}

// merge is a merge patch. A strategic one also merges the items of a list by their names.
func merge(document, change any, strategic bool) any {
	switch change := change.(type) {
	case map[string]any:
		merged, ok := document.(map[string]any)
		if !ok {
			merged = map[string]any{}
		}
		for key, value := range change {
			if merged[key] = merge(merged[key], value, strategic); value == nil {
				delete(merged, key)
			}
		}
		return merged
	case []any:
		merged, _ := document.([]any)
		if !strategic || slices.ContainsFunc(change, func(item any) bool { return nameOf(item) == "" }) {
			return change
		}
		for _, item := range change {
			if i := slices.IndexFunc(merged, func(old any) bool { return nameOf(old) == nameOf(item) }); i >= 0 {
				merged[i] = merge(merged[i], item, true)
			} else {
				merged = append(merged, item)
			}
		}
		return merged
	}
	return change
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
