package main

import (
	"fmt"
	"os"
	"path/filepath"

	"nodelift/internal/playbook"
	"nodelift/inventory"
)

// playbookSettings gives the vendor's playbook the same inventory and variables that nodelift has.
// On this machine it also gets the operator's connection settings; a playbook host has its own.
func (f *flags) playbookSettings(inv *inventory.Inventory, connection inventory.ConnectionFlags) (playbook.Settings, error) {
	settings := playbook.Settings{HostName: f.playbookHost, Dir: f.playbookDir, Variables: inv.ExtraVars()}
	if f.playbookHost != "" {
		if err := inInventory(inv, f.playbookHost); err != nil {
			return settings, fmt.Errorf("--playbook-host: %w", err)
		}
		settings.Inventories = []string{f.playbookInventory}
		return settings, nil
	}

	// The playbook runs from its own directory.
	settings.Dir = absolute(f.playbookDir)
	sources := f.sources
	if len(sources) == 0 {
		sources = f.ansible.Inventory
	}
	for _, source := range sources {
		settings.Inventories = append(settings.Inventories, absolute(source))
	}
	if f.ansible.File != "" {
		settings.Environment = []string{"ANSIBLE_CONFIG=" + absolute(f.ansible.File)}
	}
	pass := func(flag, value string) {
		if value != "" {
			settings.Arguments = append(settings.Arguments, flag+"="+value)
		}
	}
	pass("--user", connection.User)
	pass("--private-key", absolute(connection.PrivateKey))
	pass("--ssh-common-args", connection.SSHCommonArgs)
	for _, file := range f.vaultPasswordFiles {
		pass("--vault-password-file", absolute(file))
	}
	for variable, password := range map[string]string{"ansible_ssh_pass": connection.Password, "ansible_become_pass": connection.BecomePassword} {
		if password != "" {
			if settings.Variables == nil {
				settings.Variables = map[string]any{}
			}
			settings.Variables[variable] = password
		}
	}
	return settings, nil
}

// absolute leaves alone what is no file, such as a comma list of hosts.
func absolute(path string) string {
	if _, err := os.Stat(path); err != nil {
		return path
	}
	whole, _ := filepath.Abs(path)
	return whole
}
