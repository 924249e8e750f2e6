package eviction

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/yamlmap"
)

const argumentsKey = "kubeletArguments"

// FromArguments reads the kubeletArguments of an OpenShift node configuration, a host's or a node group's.
func FromArguments(nodeConfig yamlmap.Map) Settings {
	s := Settings{values: map[key]value{}, openShift: true}
	flags := map[string]string{}
	arguments, _ := nodeConfig[argumentsKey].(map[string]any)
	for name, raw := range arguments {
		if items, _ := stringsOf(raw); len(items) > 0 {
			flags[name] = items[len(items)-1]
		}
	}
	for _, k := range keys {
		raw := arguments[k.flag]
		if items, typed := stringsOf(raw); len(items) > 0 {
			s.values[k] = value{flags: items, mistyped: quoteUnless(typed, raw)}
		}
	}
	s.readSwitches(flags)
	return s
}

// FromKubeletConfiguration reads a KubeletConfiguration and the kubelet's flags, named without dashes.
// A flag replaces the file's whole value.
func FromKubeletConfiguration(config yamlmap.Map, flags map[string]string) Settings {
	s := Settings{
		values:         map[key]value{},
		mergeDefaults:  config["mergeDefaultEvictionSettings"] == true,
		noQOSCgroups:   config["cgroupsPerQOS"] == false,
		systemdCgroups: config["cgroupDriver"] == "systemd",
	}
	for _, k := range keys {
		v, set := readField(k, config[k.field])
		if flag, given := flags[k.flag]; given {
			// The file is decoded first, so a flag does not hide a wrong type in it.
			v, set = value{flags: []string{flag}, mistyped: v.mistyped}, true
			s.overridden = append(s.overridden, k)
			s.mergeDefaults = s.mergeDefaults && k != hard
		}
		if set {
			s.values[k] = v
		}
	}
	s.readSwitches(flags)
	return s
}

func (s *Settings) readSwitches(flags map[string]string) {
	isOn := func(flag string) bool {
		on, _ := strconv.ParseBool(flag)
		return on || flag == ""
	}
	if flag, given := flags["cgroups-per-qos"]; given {
		s.noQOSCgroups = !isOn(flag)
	}
	if flag, given := flags["experimental-allocatable-ignore-eviction"]; given {
		s.allocatableIgnoresEviction = isOn(flag)
	}
	// OpenShift's kubelets predate the rule by which cgroupPath finds a slice.
	if flag, given := flags["cgroup-driver"]; given && !s.openShift {
		s.systemdCgroups = flag == "systemd"
	}
}

// readField reports a zero value as not set: kubeadm writes those, and the kubelet takes its default for them.
func readField(k key, raw any) (v value, set bool) {
	if raw == nil {
		return value{}, false
	}
	var typed bool
	switch k.shape {
	case thresholds, assignments:
		v, typed = readTable(raw)
	case list:
		v.list, typed = stringsOf(raw)
	case text, integer:
		written, isString := stringOf(raw)
		v.flags, typed = []string{written}, isString == (k.shape == text)
		period, err := time.ParseDuration(written)
		if zero := (k == transition || k == maxPodGrace) && err == nil && period == 0; typed && (zero || written == "" && k != transition) {
			return value{}, false
		}
	}
	v.mistyped = quoteUnless(typed, raw)
	return v, true
}

func readTable(raw any) (v value, typed bool) {
	mapping, typed := raw.(map[string]any)
	if !typed {
		v.flags, _ = stringsOf(raw)
		return v, false
	}
	v.table = table{}
	for name, item := range mapping {
		written, isString := stringOf(item)
		v.table[name], typed = written, typed && isString
	}
	return v, typed
}

// stringsOf makes a list of strings of any value, and reports whether it was one.
func stringsOf(raw any) (items []string, typed bool) {
	switch raw := raw.(type) {
	case nil:
		return nil, true
	case []string:
		return append([]string{}, raw...), true
	case []any:
		items, typed = []string{}, true
		for _, item := range raw {
			written, isString := stringOf(item)
			items, typed = append(items, written), typed && isString
		}
		return items, typed
	}
	written, _ := stringOf(raw)
	return []string{written}, false
}

// stringOf makes a string of any value, and reports whether the kubelet would decode it as one.
func stringOf(raw any) (written string, typed bool) {
	switch raw := raw.(type) {
	case nil:
		return "", true
	case string:
		return raw, true
	case float64:
		return strconv.FormatFloat(raw, 'f', -1, 64), false
	}
	return fmt.Sprint(raw), false
}

func quoteUnless(typed bool, raw any) string {
	if typed {
		return ""
	}
	return oneLine(raw)
}

// oneLine returns JSON, which serves as YAML and as an inventory's Python literal too.
func oneLine(data any) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data) // it holds only what YAML can
	return strings.TrimSpace(line.String())
}
