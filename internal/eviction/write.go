package eviction

import (
	"slices"
	"strconv"
	"strings"

	"nodelift/internal/yamlmap"
)

// WriteArguments makes an OpenShift node configuration hold these settings. Other arguments stay.
func (s Settings) WriteArguments(nodeConfig yamlmap.Map) {
	for _, k := range s.differences(FromArguments(nodeConfig)) {
		if _, set := s.values[k]; set {
			nodeConfig.Set(argumentsKey+"."+k.flag, untyped(s.items(k)))
		} else if arguments, present := nodeConfig[argumentsKey].(map[string]any); present {
			delete(arguments, k.flag)
		}
	}
}

// WriteKubeletConfiguration makes a KubeletConfiguration hold these settings. Other fields stay, and so do
// those that a flag overrides, unless they would not decode.
func (s Settings) WriteKubeletConfiguration(config yamlmap.Map) {
	inFile := FromKubeletConfiguration(config, nil)
	for _, k := range s.differences(inFile) {
		if slices.Contains(s.overridden, k) && inFile.values[k].mistyped == "" {
			continue
		}
		if _, set := s.values[k]; set {
			config[k.field] = s.field(k)
		} else {
			delete(config, k.field)
		}
	}
}

// FlagEdits returns the changes since before that WriteKubeletConfiguration cannot make, because a flag
// overrides the file: one "--flag=value" or "remove --flag" for each.
func (s Settings) FlagEdits(before Settings) []string {
	var edits []string
	for _, k := range s.overridden {
		_, set := s.values[k]
		switch {
		case slices.Equal(s.items(k), before.items(k)):
		case set:
			edits = append(edits, "--"+k.flag+"="+strings.Join(s.items(k), ","))
		default:
			edits = append(edits, "remove --"+k.flag)
		}
	}
	return edits
}

// GroupEdits returns the entries for a node group's edits in openshift_node_groups that turn before into s,
// one a line with commas between, or "" if the two are the same.
func (s Settings) GroupEdits(before Settings) string {
	var edits []string
	for _, k := range s.differences(before) {
		// An edit cannot delete a key, but an empty list gives no flag.
		edits = append(edits, `{"key": "`+argumentsKey+"."+k.flag+`", "value": `+oneLine(s.items(k))+"}")
	}
	return strings.Join(edits, ",\n")
}

// remedy says how to write what differs from before, in the form that the node uses.
func (s Settings) remedy(before Settings) string {
	lines := s.FlagEdits(before)
	for _, k := range s.differences(before) {
		_, set := s.values[k]
		switch {
		case slices.Contains(s.overridden, k) && before.values[k].mistyped == "":
		case s.openShift && set:
			lines = append(lines, k.flag+": "+oneLine(s.items(k)))
		case s.openShift:
			lines = append(lines, "remove "+k.flag)
		case !set:
			lines = append(lines, "remove "+k.field)
		default:
			lines = append(lines, k.field+": "+oneLine(s.field(k)))
		}
	}
	return strings.Join(lines, "\n")
}

func (s Settings) differences(other Settings) []key {
	return slices.DeleteFunc(slices.Clone(keys), func(k key) bool {
		return slices.Equal(s.items(k), other.items(k)) && s.values[k].mistyped == other.values[k].mistyped
	})
}

// items returns a setting as occurrences of its flag. A table is one item, since old kubelets read only the last.
func (s Settings) items(k key) []string {
	v := s.values[k]
	switch {
	case v.table != nil:
		var pairs []string
		for _, name := range v.table.names() {
			pairs = append(pairs, name+k.separator()+v.table[name])
		}
		return []string{strings.Join(pairs, ",")}
	case v.list != nil:
		return []string{strings.Join(v.list, ",")}
	}
	return append([]string{}, v.flags...)
}

// field returns a setting as yamlmap would have parsed it from a KubeletConfiguration.
func (s Settings) field(k key) any {
	switch k.shape {
	case thresholds, assignments:
		entries, _ := s.values[k].entries(k, false)
		mapping := map[string]any{}
		for name, written := range entries {
			mapping[name] = written
		}
		return mapping
	case list:
		return untyped(s.enforced())
	case integer:
		if number, err := strconv.ParseInt(s.text(k), 0, 32); err == nil {
			return float64(number)
		}
	}
	return s.text(k)
}

func untyped(items []string) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = item
	}
	return converted
}
