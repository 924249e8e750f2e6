package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/packages"
	"nodelift/internal/plan"
	"nodelift/internal/platform"
	"nodelift/internal/version"
	"nodelift/internal/wait"
)

// rewritten lists the kubelet's files that kubeadm may change.
var rewritten = []string{configPath, kubeadmFlags, "/etc/kubernetes/kubelet.conf"}

func (Platform) WayBack(n *actions.Node) string {
	if !n.Facts.Roles.ControlPlane {
		return "To put this worker back to its earlier packages and files: nodelift rollback -i INVENTORY " + host.Quote(n.Facts.Name)
	}
	return n.Backups() + " kubeadm keeps the earlier manifests in /etc/kubernetes/tmp. To go back: move the manifests out of " + manifests +
		", run etcdutl snapshot restore SNAPSHOT --data-dir /var/lib/etcd on an emptied directory, install the earlier packages, and put the earlier manifests in."
}

func (p Platform) RollbackTarget(h *facts.Host) (version.Version, error) {
	switch intent := h.Machine.Intent; {
	case h.Roles.ControlPlane:
		return version.Version{}, errors.New("a control plane cannot be rolled back by its packages; it has to be restored from the etcd snapshot")
	case builtByKubespray(h.Machine):
		return version.Version{}, errors.New("the host was built by Kubespray, and has no packages to put back")
	case intent == nil || intent.Packages["kubelet"] == "":
		return version.Version{}, errors.New("no unfinished upgrade has changed this host's packages, so there is nothing to roll back")
	default:
		return version.Of(intent.Packages["kubelet"]), nil
	}
}

func (p Platform) Rollback(n *actions.Node) platform.Work {
	intent := n.Facts.Machine.Intent
	var earlier []packages.Package
	for _, name := range slices.Sorted(maps.Keys(intent.Packages)) {
		earlier = append(earlier, packages.Package{Name: name, Version: intent.Packages[name]})
	}
	return platform.Work{Drained: []plan.Step{
		restoreFiles(n, intent.BackupDir()),
		n.Install("packages", earlier, "These are the versions that the host had. Holds are put back as they were."),
		n.ConfigWait(p.Config(n)),
	}}
}

// restoreFiles leaves fstab alone: the earlier kubelet would refuse swap too.
func restoreFiles(n *actions.Node, backups string) plan.Step {
	keptSources := strings.Fields(packages.SourceFiles)
	for i, pattern := range keptSources {
		keptSources[i] = host.Quote(backups) + pattern
	}
	script := fmt.Sprintf(`set -e
restore() { cp -a "$1" "$2.nodelift" && mv -f "$2.nodelift" "$2"; }
for file in %[2]s; do
  [ ! -f %[1]s"$file" ] || restore %[1]s"$file" "$file"
done
switched=
for kept in %[3]s; do
  if [ -f "$kept" ]; then restore "$kept" "${kept#%[1]s}"; switched=yes; fi
done
[ -z "$switched" ] || (%[4]s
) || echo "not every source could be read; the install shows whether that matters"
`, host.Quote(backups), host.Quote(rewritten...), strings.Join(keptSources, " "), manager(n).Refresh())
	return plan.Step{
		Step:    event.Step{ID: "restore", What: "Put back the kubelet's files and the package sources from " + backups, Why: "The earlier kubelet may not start from what the newer kubeadm wrote."},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			// What the upgrade had finished no longer holds, should it be tried again.
			if err := n.Record(ctx, func(intent *host.Intent) { intent.Finished, intent.Begun = nil, nil }); err != nil {
				return err
			}
			return n.Host.Detach(ctx, report, host.Command{Name: "restore", For: "the files to be put back", Script: script, Timeout: actions.CommandTimeout})
		},
	}
}
