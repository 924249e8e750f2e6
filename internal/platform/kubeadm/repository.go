package kubeadm

import (
	"context"
	"slices"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/packages"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

func sources(m *facts.Machine) []packages.Source {
	return packages.ParseSources(m.Answers["sources"].Text)
}

func manager(n *actions.Node) packages.PerMinor { return n.Facts.Machine.Manager.(packages.PerMinor) }

// isTool is true for kubeadm and kubectl, which are no part of anything that runs.
func isTool(p packages.Package) bool { return p.Name != "kubelet" }

func installTools(n *actions.Node, wanted []packages.Package) []plan.Step {
	tools := slices.DeleteFunc(slices.Clone(wanted), func(p packages.Package) bool { return !isTool(p) })
	install := n.Install("kubeadm", tools, "kubeadm has to be new before the kubelet is. Nothing that runs is touched.")
	return append(switchRepository(n, wanted), inService(install))
}

// switchRepository makes the host's own package manager see what preflight and the download saw through throwaway sources.
func switchRepository(n *actions.Node, wanted []packages.Package) []plan.Step {
	if !slices.ContainsFunc(wanted, func(p packages.Package) bool { return n.Facts.Machine.Installed[p.Name] != p.Version }) {
		return nil
	}
	tool := manager(n)
	step := event.Step{ID: "repository", What: "Update " + tool.Name() + "'s lists, if they lack " + n.Target.String(), Why: "Preflight and the download used lists of their own."}
	var edits []host.Edit
	for _, source := range packages.ToSwitch(sources(n.Facts.Machine), n.Target) {
		step.What, step.Why = "Switch "+tool.Name()+" to the repository of "+n.Target.Minor().String(), "Each minor has its own. Only the minor in the URL changes, and a backup is kept."
		step.Diff += words.Diff(source.Path, source.Content, packages.SwitchMinor(source.Content, n.Target))
		edits = append(edits, host.Edit{Path: source.Path, Change: func(old string) (string, error) { return packages.SwitchMinor(old, n.Target), nil }})
	}
	left := func(ctx context.Context) (string, error) {
		answers, err := n.Host.Ask(ctx, host.Probes{"sources": packages.SourcesProbe, "listed": tool.Listed(packages.Names(wanted))})
		var left []string
		for _, source := range packages.ToSwitch(packages.ParseSources(answers["sources"].Text), n.Target) {
			left = append(left, source.Path+" names another minor")
		}
		listed := tool.ParseOffered(answers["listed"].Text)
		for _, p := range wanted {
			if n.Facts.Machine.Installed[p.Name] != p.Version && !slices.Contains(listed[p.Name], p.Version) {
				left = append(left, tool.Name()+" does not list "+p.String())
			}
		}
		return strings.Join(left, ", "), err
	}
	return []plan.Step{{Step: step, Probe: left, Do: func(ctx context.Context, report wait.Reporter) error {
		if err := n.Edit(ctx, edits...); err != nil {
			return err
		}
		err := n.Host.Detach(ctx, report, host.Command{Name: "repository", For: "the lists to be updated", Script: tool.Refresh(), Timeout: actions.CommandTimeout})
		if host.Failed(err) { // some other source may be the broken one
			if missing, probeErr := left(ctx); probeErr == nil && missing == "" {
				return nil
			}
		}
		return err
	}}}
}
