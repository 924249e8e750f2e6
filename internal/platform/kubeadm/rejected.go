package kubeadm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

// rejections returns a line for each setting, in the named place, that stops the component at the target.
// It quotes no flag's value, as one may be a secret.
func rejections(target version.Version, component, place string, flags []flag) (lines []string) {
	for _, r := range upTo(target) {
		note := func(applies bool, what, fate string) {
			if applies {
				lines = append(lines, fmt.Sprintf("%s: %s is %s in %s", place, what, fate, r.version()))
			}
		}
		for _, f := range flags {
			note(has(r.flags[component], f.name) || has(r.flags[everyComponent], f.name), "--"+f.name, "removed")
			for item := range strings.SplitSeq(f.value, ",") {
				name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
				on, _ := strconv.ParseBool(value)
				switch f.name {
				case "feature-gates":
					note(has(r.gates, name), "the feature gate "+name, "removed")
					note(has(r.lockedOn, name) && !on, "the feature gate "+name, "locked to true")
					note(has(r.lockedOff, name) && on, "the feature gate "+name, "locked to false")
				case "enable-admission-plugins", "disable-admission-plugins":
					note(has(r.admissionPlugins, name), "the admission plugin "+name, "removed")
				}
			}
		}
	}
	return lines
}

func rejectedBy(target version.Version, component string, lines []string) []finding.Finding {
	if len(lines) == 0 {
		return nil
	}
	return preflight.One(preflight.Blocker("%s %s would not start with these settings", component, target.Minor()).
		WithEvidence(strings.Join(lines, "\n")).WithRemedy("Remove them from there."))
}

func gatesOf(config yamlmap.Map) (flags []flag) {
	gates, _ := config["featureGates"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		flags = append(flags, flag{"feature-gates", fmt.Sprintf("%s=%v", name, gates[name])})
	}
	return flags
}

func judgeKubeletSettings(in *preflight.Input, h *facts.Host) []finding.Finding {
	lines := rejections(in.Final(), kubelet, "the unit or a drop-in (systemctl cat kubelet)", parseFlags(h.Machine.Answers["flags"].Text))
	for _, file := range flagFiles {
		flags := slices.DeleteFunc(parseFlags(h.Machine.Answers[file].Text), func(f flag) bool { return file == kubeadmFlags && has(inForce(in.Final()).cleaned, f.name) })
		lines = append(lines, rejections(in.Final(), kubelet, file, flags)...)
	}
	// What does not parse is reported with the file itself. The host's own gates outlive the upgrade, so both count.
	config, _ := yamlmap.Parse(configText(h.Machine), configKind)
	shared, _ := parseShared(in.API.ConfigMaps[sharedConfig])
	return rejectedBy(in.Final(), kubelet, slices.Concat(lines,
		rejections(in.Final(), kubelet, configPath, gatesOf(config)),
		rejections(in.Final(), kubelet, "the ConfigMap "+sharedConfig.String(), gatesOf(shared))))
}
