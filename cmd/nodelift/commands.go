package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodelift/internal/preflight"
	"nodelift/internal/session"
)

func newRootCommand() *cobra.Command {
	f := &flags{}
	root := &cobra.Command{
		Use:   "nodelift",
		Short: "Upgrade OpenShift 3.x and kubeadm clusters over SSH, from their Ansible inventory",
		Long: `nodelift checks every host, shows its plan, and then walks through the upgrade one proved step at a time.

With no command it is the assistant. Without a foreground terminal that is "upgrade", or "check" when there is no --to.

Exit codes: 0 done; 1 a step failed; 2 bad usage, or no --yes; 3 a blocker; 4 another run holds the cluster;
5 nodes are left at --until; 130 or 143 stopped.`,
		Example:       "  nodelift demo\n  nodelift -i hosts --to 3.10\n  nohup nodelift upgrade -i hosts --to 1.33 --yes > upgrade.log &",
		Version:       buildVersion(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		PreRunE:       f.readInventory,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.to == "" && !f.showsUI() {
				return f.run(cmd, session.Check, preflight.Upgrade)
			}
			return f.run(cmd, session.Apply, preflight.Upgrade)
		},
	}
	f.addTarget(root)
	f.addCluster(root)
	addGroup(root, "Look, and change nothing:",
		f.clusterCommand(session.Check, preflight.Upgrade, &cobra.Command{
			Use:     "check",
			Short:   "Run preflight on every host, for --to or the next version",
			Example: "  nodelift check -i hosts\n  nodelift check -i hosts --to 3.10 -o json\n  nodelift check -i hosts -o junit > preflight.xml",
		}),
		f.clusterCommand(session.Plan, preflight.Upgrade, &cobra.Command{
			Use:     "plan",
			Short:   "Show every step on every host, with file diffs",
			Example: "  nodelift plan -i hosts --to 1.33",
		}),
		newExplainCommand(),
		newInventoryCommand(f),
	)
	addGroup(root, "Change the cluster, after consent:",
		f.clusterCommand(session.Apply, preflight.Upgrade, &cobra.Command{
			Use:     "upgrade",
			Short:   "Upgrade the cluster, or continue an upgrade where it stands",
			Example: "  nodelift upgrade -i hosts --to 3.10\n  nodelift upgrade -i hosts --to 1.33 --yes -o json",
		}),
		f.clusterCommand(session.Apply, preflight.Roll, &cobra.Command{
			Use:     "roll",
			Short:   "Drain each node in turn, run a script, restart or reboot it, and prove it",
			Example: "  nodelift roll -i hosts --limit nodes --max-unavailable 20%\n  nodelift roll -i hosts --run patch.sh --reboot=if-needed",
		}),
		f.clusterCommand(session.Apply, preflight.Fix, &cobra.Command{
			Use:       "fix [CHECK...]",
			Short:     "Apply the remedies for swap, scheduler-policy and eviction findings",
			Example:   "  nodelift fix -i hosts\n  nodelift fix -i hosts --to 3.9 swap scheduler-policy",
			ValidArgs: preflight.Fixable,
			Args:      f.chooseFixes,
		}),
		newRollbackCommand(f),
	)
	addGroup(root, "Follow a run:", newStatusCommand(f), newAttachCommand(f), newReportCommand(f))
	addGroup(root, "Practise:", newDemoCommand(f))
	addHelp(root)
	return root
}

func (f *flags) clusterCommand(mode session.Mode, operation string, cmd *cobra.Command) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	cmd.PreRunE = f.readInventory
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.to == "" && operation == preflight.Upgrade && mode != session.Check {
			return errors.New(cmd.Name() + " needs --to VERSION; `nodelift check` names the next one")
		}
		return f.run(cmd, mode, operation)
	}
	if operation == preflight.Upgrade || operation == preflight.Fix {
		f.addTarget(cmd)
	}
	if operation == preflight.Roll {
		f.addMaintenance(cmd)
	}
	f.addCluster(cmd)
	return cmd
}

func newRollbackCommand(f *flags) *cobra.Command {
	return f.clusterCommand(session.Apply, preflight.Rollback, &cobra.Command{
		Use:     "rollback HOST",
		Short:   "Put a kubeadm worker that failed back to its earlier packages and files",
		Example: "  nodelift rollback -i hosts worker3",
		Args: func(_ *cobra.Command, hosts []string) error {
			if len(hosts) != 1 {
				return errors.New("rollback takes the name of one host")
			}
			f.rollbackHost = hosts[0]
			return nil
		},
	})
}

func (f *flags) chooseFixes(_ *cobra.Command, checks []string) error {
	for _, check := range checks {
		if !slices.Contains(preflight.Fixable, check) {
			return fmt.Errorf("fix has no remedy for %q; it has for %s", check, strings.Join(preflight.Fixable, ", "))
		}
	}
	if f.fixing = checks; len(checks) == 0 {
		f.fixing = preflight.Fixable
	}
	return nil
}
