package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"nodelift/internal/drain"
	"nodelift/inventory"
)

const settingPrefix = "nodelift_"

// inventorySettings are the flags that may live in the inventory as nodelift_<flag>.
// Consent to the plan, waivers, and the flags that say how to read the inventory are not among them.
var inventorySettings = []string{
	"to", "max-unavailable", "max-failures", "node-label", "drain-timeout", "config-timeout", "ready-timeout", "settle", "headless", "output", "state-dir",
	"kubeconfig", "forks", "user", "private-key", "ssh-common-args", "become-password-file", "connection-password-file",
	"playbook-dir", "playbook-host", "playbook-inventory", "delegate-workers", "patches", "run-timeout", "reboot-timeout",
	"hook-before-drain", "hook-before-uncordon", "hook-after-node", "hook-on-failure", "hook-at-end", "hook-timeout",
	drain.EmptyDirFlag, drain.UnmanagedFlag,
}

// applyInventorySettings gives each flag that the command line left alone its value from the inventory.
func applyInventorySettings(set *pflag.FlagSet, hosts []*inventory.Host) error {
	variables := map[string]string{}
	for _, flag := range inventorySettings {
		variables[settingPrefix+strings.ReplaceAll(flag, "-", "_")] = flag
	}
	for _, h := range hosts {
		for _, name := range h.VarNames() {
			if _, known := variables[name]; strings.HasPrefix(name, settingPrefix) && !known {
				value, _ := h.Var(name)
				return fmt.Errorf("%s: %s is not a setting that an inventory can hold", value.Origin(), name)
			}
		}
	}
	for variable, flag := range variables {
		if err := applySetting(set, flag, variable, "", hosts); err != nil {
			return err
		}
	}
	return errors.Join(
		applySetting(set, "max-unavailable", "openshift_upgrade_nodes_serial", "", hosts),
		applySetting(set, "max-failures", "openshift_upgrade_nodes_max_fail_percentage", "%", hosts),
		applySetting(set, "node-label", "openshift_upgrade_nodes_label", "", hosts),
	)
}

// applySetting adds the unit to a value that lacks it.
func applySetting(set *pflag.FlagSet, flag, variable, unit string, hosts []*inventory.Host) error {
	if set.Lookup(flag) == nil || set.Changed(flag) {
		return nil
	}
	var first inventory.Value
	for _, h := range hosts {
		switch value, err := h.Var(variable); {
		case err != nil:
			return err
		case !first.Defined():
			first = value
		case value.Defined() && settingText(value) != settingText(first):
			return fmt.Errorf("%s: %s differs from its value at %s, and a run has only one", value.Origin(), variable, first.Origin())
		}
	}
	if !first.Defined() {
		return nil
	}
	text := strings.TrimSuffix(settingText(first), unit) + unit
	if truth, err := first.Bool(); err == nil && set.Lookup(flag).Value.Type() == "bool" {
		text = strconv.FormatBool(truth)
	}
	if isConsent := flag == drain.EmptyDirFlag || flag == drain.UnmanagedFlag; isConsent {
		if err := checkNamed(strings.Split(text, ",")); err != nil {
			return fmt.Errorf("%s: %s: %w", first.Origin(), variable, err)
		}
	}
	if err := set.Lookup(flag).Value.Set(text); err != nil {
		return fmt.Errorf("%s: %s: %w", first.Origin(), variable, err)
	}
	set.Lookup(flag).Changed = true
	return nil
}

// settingText writes a list as the flag takes it.
func settingText(value inventory.Value) string {
	items, isList := value.Data().([]any)
	if !isList {
		return strings.ReplaceAll(value.Text(), ", ", ",")
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ",")
}

func checkNamed(subjects []string) error {
	if i := slices.IndexFunc(subjects, func(s string) bool { return strings.Count(s, "/") != 1 }); i >= 0 {
		return fmt.Errorf("%q is not a namespace/name", subjects[i])
	}
	return nil
}
