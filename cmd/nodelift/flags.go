package main

import (
	"time"

	"github.com/spf13/cobra"

	"nodelift/actions"
	"nodelift/internal/drain"
	"nodelift/internal/session"
	"nodelift/internal/terminal"
	"nodelift/inventory"
)

// flags holds the command line. All commands share it, so one set of flags serves check, plan and upgrade.
type flags struct {
	sources, extraVars, vaultPasswordFiles []string
	limit                                  string
	output                                 string

	connection                            inventory.ConnectionFlags
	forks                                 int
	askPass, askBecomePass                bool
	passwordFile, becomePasswordFile      string
	kubeconfig, to, stateDir              string
	yes, headless                         bool
	rollout                               session.Rollout
	settings                              actions.Settings
	emptyDirs, unmanagedPods, ignoreCheck []string
	// These hold the arguments of fix and rollback.
	fixing       []string
	rollbackHost string
	// script is roll's, and patches an upgrade's.
	script, patches string

	playbookDir, playbookHost, playbookInventory string
	delegateWorkers                              bool

	// These are what the flags name, once it has been read.
	ansible   *inventory.Config
	inventory *inventory.Inventory
	selected  []*inventory.Host
}

func (f *flags) showsUI() bool {
	return !f.headless && f.output != jsonOutput && terminal.Interactive()
}

func (f *flags) addTarget(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.to, "to", "", "target `version`, such as 3.10, 1.33 or 1.33.4")
	cmd.Flags().StringVar(&f.patches, "patches", "", "`directory`, on every host, to give kubeadm as --patches")
}

func (f *flags) addInventory(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVarP(&f.sources, "inventory", "i", nil, "inventory `file`, directory or comma list of hosts; may repeat")
	set.StringVarP(&f.limit, "limit", "l", "", "only the hosts that match this Ansible `pattern`")
	set.StringArrayVarP(&f.extraVars, "extra-vars", "e", nil, "`variables` as key=value, JSON or @file; may repeat")
	set.StringArrayVar(&f.vaultPasswordFiles, "vault-password-file", nil, "`file` with a vault password; may repeat")
}

func (f *flags) addOutput(cmd *cobra.Command) {
	f.output = textOutput
	formats := []string{textOutput, jsonOutput}
	if cmd.Name() == "check" {
		formats = append(formats, junitOutput)
	}
	cmd.Flags().VarP(oneOf{&f.output, formats}, "output", "o", "output format")
}

func (f *flags) addCluster(cmd *cobra.Command) {
	f.addInventory(cmd)
	f.addRun(cmd)
	set := cmd.Flags()
	set.StringVarP(&f.connection.User, "user", "u", "", "connect as this `user`")
	set.StringVar(&f.connection.PrivateKey, "private-key", "", "connect with this key `file`")
	set.StringVar(&f.connection.SSHCommonArgs, "ssh-common-args", "", "`arguments` as for ssh, such as '-J bastion'")
	set.IntVarP(&f.forks, "forks", "f", 0, "most SSH handshakes at once (the default suits hundreds of hosts)")
	set.BoolVarP(&f.askPass, "ask-pass", "k", false, "ask for the SSH password")
	set.StringVar(&f.passwordFile, "connection-password-file", "", "`file` with the SSH password")
	set.BoolVarP(&f.askBecomePass, "ask-become-pass", "K", false, "ask for the sudo password")
	set.StringVar(&f.becomePasswordFile, "become-password-file", "", "`file` with the sudo password")
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "reach the API with this `file`, and not through a control-plane host")
}

func (f *flags) addRun(cmd *cobra.Command) {
	f.addOutput(cmd)
	set := cmd.Flags()
	set.BoolVarP(&f.yes, "yes", "y", false, "consent to the whole plan")
	set.BoolVar(&f.headless, "headless", false, "plain lines and no questions, even on a terminal")
	f.addRollout(set)
	f.addHooks(set)
	set.StringSliceVar(&f.emptyDirs, drain.EmptyDirFlag, nil, "consent to losing emptyDir data: all, or that of these `namespace/workload`s")
	set.StringSliceVar(&f.unmanagedPods, drain.UnmanagedFlag, nil, "consent to losing pods that nothing recreates: all, or these `namespace/pod`s")
	set.Lookup(drain.EmptyDirFlag).NoOptDefVal = drain.Everything
	set.Lookup(drain.UnmanagedFlag).NoOptDefVal = drain.Everything
	f.settings.ConfigTimeout, f.settings.ReadyTimeout = 10*time.Minute, 5*time.Minute
	set.Var((*span)(&f.settings.DrainTimeout), "drain-timeout", "deadline of a drain (default the longest grace period plus 10m)")
	set.Var((*span)(&f.settings.ConfigTimeout), "config-timeout", "deadline for a node's configuration file")
	set.Var((*span)(&f.settings.ReadyTimeout), "ready-timeout", "deadline for a node, and for its workloads, to be Ready")
	set.Var((*span)(&f.settings.Settle), "settle", "how long a restarted service must stay up (default its restart delay plus 1s)")
	set.StringVar(&f.playbookDir, "playbook-dir", "/usr/share/ansible/openshift-ansible", "`directory` of openshift-ansible or Kubespray, for delegated steps")
	set.StringVar(&f.playbookHost, "playbook-host", "", "inventory `host` that runs the playbooks (default this machine)")
	set.StringVar(&f.playbookInventory, "playbook-inventory", "/etc/ansible/hosts", "`path` of this inventory on --playbook-host")
	set.BoolVar(&f.delegateWorkers, "delegate-workers", false, "have the vendor's playbook upgrade every worker, inside nodelift's drain and proof")
	set.StringSliceVar(&f.ignoreCheck, "ignore-check", nil, "go on despite the blockers of this `check`; may repeat")
	f.addStateDir(cmd)
}

func (f *flags) addStateDir(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.stateDir, "state-dir", "", "`directory` for journals (default $XDG_STATE_HOME/nodelift)")
}
