package openshift

import (
	"cmp"
	"fmt"

	"nodelift/internal/eviction"
	"nodelift/internal/facts"
	"nodelift/internal/preflight"
)

func (p *Platform) EvictionSources(in *preflight.Input, h *facts.Host) []preflight.EvictionSource {
	path, content := currentConfig(h.Machine)
	group, _ := groupOf(h)
	own := preflight.EvictionSource{
		Name: path, Settings: h.Machine.Kubelet.Eviction, Content: content, Kind: configKind, Write: eviction.Settings.WriteArguments,
		ByHand: func(eviction.Settings) string { return "" },
	}
	if bootstrapped(h.Machine) {
		own.ByHand = groupAdvice(group.name, own.Settings)
	}
	sources := []preflight.EvictionSource{own}
	if settings, err := groupSettings(in, h, group.name); err == nil && bootstraps(in.Target) {
		if coming := eviction.FromArguments(settings); coming.GroupEdits(own.Settings) != "" {
			sources = append(sources, preflight.EvictionSource{Name: "the node group " + group.name, Settings: coming, ByHand: groupAdvice(group.name, coming)})
		}
	}
	return sources
}

func groupAdvice(name string, settings eviction.Settings) func(eviction.Settings) string {
	return func(corrected eviction.Settings) string {
		return fmt.Sprintf("nodelift does not change a node group, as that restarts all its kubelets undrained. The edits for %s in openshift_node_groups:\n%s",
			cmp.Or(name, "the host's group"), corrected.GroupEdits(settings))
	}
}
