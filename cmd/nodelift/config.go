package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
	"nodelift/internal/preflight"
	"nodelift/internal/session"
	"nodelift/internal/terminal"
	"nodelift/internal/version"
	"nodelift/inventory"
)

func (f *flags) loadInventory(ctx context.Context) (*inventory.Inventory, []*inventory.Host, error) {
	var err error
	if f.ansible, err = inventory.LoadConfig(); err != nil {
		return nil, nil, err
	}
	inv, err := inventory.Load(ctx, inventory.Options{Sources: f.sources, ExtraVars: f.extraVars, VaultPasswordFiles: f.vaultPasswordFiles, Config: f.ansible})
	if err != nil {
		return nil, nil, err
	}
	selected, err := inv.Select(f.limit)
	return inv, selected, err
}

// readInventory comes before any use of the flags, as the inventory may set them.
func (f *flags) readInventory(cmd *cobra.Command, _ []string) (err error) {
	if f.inventory, f.selected, err = f.loadInventory(cmd.Context()); err != nil {
		return err
	}
	return applyInventorySettings(cmd.Flags(), f.selected)
}

// sessionConfig finds every other mistake in the operator's input before any host is contacted.
func (f *flags) sessionConfig(mode session.Mode, operation string) (config session.Config, err error) {
	config = session.Config{Mode: mode, Yes: f.yes, Choices: preflight.Choices{Operation: operation, Ignored: f.ignoreCheck, Fixing: f.fixing}}
	config.Guided = mode == session.Apply && f.showsUI()
	config.CanPrompt = !f.headless && terminal.Interactive()
	if f.to != "" {
		if config.Requested, err = version.Parse(f.to); err != nil {
			return config, fmt.Errorf("--to: %w", err)
		}
	}
	if err := preflight.ValidateIgnored(f.ignoreCheck); err != nil {
		return config, fmt.Errorf("--ignore-check: %w", err)
	}
	config.Inventory, config.Selected = f.inventory, f.selected
	if operation == preflight.Rollback {
		if err := inInventory(config.Inventory, f.rollbackHost); err != nil {
			return config, err
		}
		config.Selected, config.RollbackHost = nil, f.rollbackHost
	}
	config.Forks, config.Rollout, config.Settings = f.forks, f.rollout, f.settings
	if config.Patches = f.patches; f.patches != "" && (!path.IsAbs(f.patches) || f.inventory.IsOpenShift()) {
		return config, errors.New("--patches takes an absolute path on the hosts of a kubeadm cluster")
	}
	if err := f.configureMaintenance(&config); err != nil {
		return config, err
	}
	if config.Consent, err = f.consent(); err != nil {
		return config, err
	}
	if f.kubeconfig != "" {
		if config.API, err = kube.LoadConfig(f.kubeconfig); err != nil {
			return config, fmt.Errorf("--kubeconfig: %w", err)
		}
	}
	if config.StateDir, err = f.stateDirectory(); err != nil && mode == session.Apply {
		return config, err
	}
	if config.Connection, err = f.connectionFlags(config.CanPrompt); err != nil {
		return config, err
	}
	config.DelegateWorkers = f.delegateWorkers
	config.Playbooks, err = f.playbookSettings(config.Inventory, config.Connection)
	return config, err
}

func inInventory(inv *inventory.Inventory, name string) error {
	if !slices.ContainsFunc(inv.Hosts(), func(h *inventory.Host) bool { return h.Name == name }) {
		return fmt.Errorf("%s is not in the inventory", name)
	}
	return nil
}

func (f *flags) consent() (drain.Consent, error) {
	consent := drain.Consent{drain.EmptyDirFlag: f.emptyDirs, drain.UnmanagedFlag: f.unmanagedPods}
	for flag, subjects := range consent {
		if err := checkNamed(slices.DeleteFunc(slices.Clone(subjects), func(s string) bool { return s == drain.Everything })); err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
	}
	return consent, nil
}

func (f *flags) stateDirectory() (string, error) {
	if base := os.Getenv("XDG_STATE_HOME"); f.stateDir != "" || base != "" {
		return cmp.Or(f.stateDir, filepath.Join(base, "nodelift")), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no place for the journal, so pass --state-dir: %w", err)
	}
	return filepath.Join(home, ".local", "state", "nodelift"), nil
}

func (f *flags) connectionFlags(canPrompt bool) (inventory.ConnectionFlags, error) {
	connection := f.connection
	for _, password := range []struct {
		into           *string
		ask            bool
		file, fileFlag string
		prompt         string
	}{
		{&connection.Password, f.askPass, f.passwordFile, "--connection-password-file", "SSH password"},
		{&connection.BecomePassword, f.askBecomePass, f.becomePasswordFile, "--become-password-file", "sudo password"},
	} {
		var err error
		switch {
		case password.file != "":
			var content []byte
			content, err = os.ReadFile(password.file)
			*password.into = strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
		case password.ask && !canPrompt:
			err = fmt.Errorf("there is no terminal to ask on, so pass %s", password.fileFlag)
		case password.ask:
			*password.into, err = askSecret(password.prompt)
		}
		if err != nil {
			return connection, fmt.Errorf("%s: %w", password.prompt, err)
		}
	}
	return connection, nil
}
