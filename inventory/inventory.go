// Package inventory reads Ansible inventories as Ansible does, without Python:
// INI and YAML files, directories, host lists and scripts, with group_vars,
// host_vars, vaults, ansible.cfg, extra variables, host patterns and Jinja.
//
// A loaded Inventory is safe for concurrent use. Errors name the file, line and
// cause, and never quote a variable's value.
package inventory

import (
	"fmt"
	"slices"
	"sync"
)

// Inventory is a set of hosts, their groups and their variables.
type Inventory struct {
	config      Config
	hosts       []*Host // in order of first mention
	groups      []*group
	hostByName  map[string]*Host
	groupByName map[string]*group
	extra       variables
	definitions []*variable // every assignment that was read, overridden or not
	keys        keyring
	openShift   bool

	secrets    func() []string
	groupLists func() map[string]any // what templates know as "groups"

	mu       sync.Mutex
	warnings []string
	warned   map[string]bool
}

// Hosts returns every host, in Ansible's order for "all".
func (inv *Inventory) Hosts() []*Host { return inv.Group(allGroup) }

// Group returns the hosts of a group and its descendants in Ansible's order.
// It is nil when the group is undefined, and empty when the group has no hosts.
func (inv *Inventory) Group(name string) []*Host {
	g := inv.groupByName[name]
	if g == nil {
		return nil
	}
	return append([]*Host{}, g.members()...)
}

// IsOpenShift reports whether the inventory is written for openshift-ansible.
func (inv *Inventory) IsOpenShift() bool { return inv.openShift }

// Warnings lists what was doubtful but not fatal, in loading and in any Select so far.
func (inv *Inventory) Warnings() []string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return slices.Clone(inv.warnings)
}

func (inv *Inventory) warnf(format string, args ...any) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if warning := fmt.Sprintf(format, args...); !inv.warned[warning] {
		inv.warned[warning] = true
		inv.warnings = append(inv.warnings, warning)
	}
}

// origin is where something was written. Line is 0 where there are no lines.
type origin struct {
	file string
	line int
}

func (o origin) String() string {
	if o.line == 0 {
		return o.file
	}
	return fmt.Sprintf("%s:%d", o.file, o.line)
}

func (o origin) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o, fmt.Errorf(format, args...))
}
