package actions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/packages"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Download fetches packages into the host's cache while the node still serves. There is no step if all are installed.
func (n *Node) Download(wanted []packages.Package) []plan.Step {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(p packages.Package) bool { return n.Facts.Machine.Installed[p.Name] == p.Version })
	if len(wanted) == 0 {
		return nil
	}
	return []plan.Step{{
		Step: event.Step{
			ID:   "download",
			What: "Download " + describePackages(wanted),
			Why:  "Nothing is installed yet. A node then spends less time out of service, and a broken repository shows before the first cordon.",
		},
		Cancelable: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			return n.Host.Detach(ctx, report, host.Command{Name: "download", For: "the download to end", Script: n.Facts.Machine.Manager.Download(wanted), Timeout: CommandTimeout})
		},
	}}
}

// Install installs exact versions, and leaves holds and excluders as they were before the run.
func (n *Node) Install(id string, wanted []packages.Package, why string) plan.Step {
	manager := n.Facts.Machine.Manager
	var locks []string
	return plan.Step{
		Step:    event.Step{ID: id, What: "Install " + describePackages(wanted), Why: why},
		Commits: true,
		Harmless: func(ctx context.Context, failure error) bool {
			answers, err := n.Host.Ask(ctx, host.Probes{"installed": manager.Installed(n.Layout.PackageNames), "locks": manager.Locks()})
			return err == nil && host.Failed(failure) && n.leftToInstall(nil, nil, strings.Fields(answers["locks"].Text)) == "" &&
				maps.Equal(packages.ParseInstalled(answers["installed"].Text), n.Facts.Machine.Installed)
		},
		// The package database is asked because yum can succeed and still leave a package out.
		Probe: func(ctx context.Context) (string, error) {
			answers, err := n.Host.Ask(ctx, host.Probes{"installed": manager.Installed(packages.Names(wanted)), "locks": manager.Locks()})
			if err != nil {
				return "", err
			}
			if !answers["locks"].OK {
				return "", fmt.Errorf("the package holds cannot be read: %s failed", manager.Locks())
			}
			locks = append([]string{}, strings.Fields(answers["locks"].Text)...)
			return n.leftToInstall(wanted, packages.ParseInstalled(answers["installed"].Text), locks), nil
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			if n.intent == nil || n.intent.PackageLocks == nil {
				if err := n.Record(ctx, func(intent *host.Intent) { intent.PackageLocks, intent.Packages = locks, n.Facts.Machine.Installed }); err != nil {
					return err
				}
			}
			return n.Host.Detach(ctx, report, host.Command{Name: id, For: "the install to end", Script: manager.Install(wanted, n.intent.PackageLocks), Timeout: CommandTimeout})
		},
	}
}

func (n *Node) leftToInstall(wanted []packages.Package, installed map[string]string, locks []string) string {
	var left []string
	for _, p := range wanted {
		if installed[p.Name] != p.Version {
			left = append(left, p.String()+" is not installed")
		}
	}
	if n.intent != nil {
		for _, lock := range n.intent.PackageLocks {
			if !slices.Contains(locks, lock) {
				left = append(left, "the lock "+lock+" is not back in force")
			}
		}
	}
	return strings.Join(left, ", ")
}

// describePackages names a version once for the packages that share it.
func describePackages(list []packages.Package) string {
	texts := make([]string, len(list))
	for i, p := range list {
		texts[i] = p.String()
		if i+1 < len(list) && list[i+1].Version == p.Version {
			texts[i] = p.Name
		}
	}
	return strings.Join(texts, ", ")
}
