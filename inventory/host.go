package inventory

import (
	"maps"
	"slices"
	"strings"

	"nodelift/inventory/internal/hostrange"
)

const (
	maxHosts = hostrange.MaxHosts
	// maxHostEntries bounds hosts and their variables counted at every mention,
	// since each line of a small file can name a large range again.
	maxHostEntries = 5_000_000
)

// Host is one machine of an Inventory.
type Host struct {
	// Name is the inventory name, which need not be an address.
	Name string

	inv       *Inventory
	source    string   // the file that first named the host; empty for a host list
	direct    []*group // the groups that list the host themselves
	vars      variables
	inherited *inheritance
}

// Groups returns the sorted names of the host's groups and their ancestors, without "all".
func (h *Host) Groups() []string { return slices.Clone(h.inherited.groups) }

// InGroup reports whether the host is in the group or one of its descendants.
func (h *Host) InGroup(name string) bool {
	return name == allGroup || slices.Contains(h.inherited.groups, name)
}

// VarNames returns the sorted names of the variables that are set for the host.
func (h *Host) VarNames() []string {
	var names []string
	for _, layer := range h.layers() {
		names = slices.AppendSeq(names, maps.Keys(layer))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// layers are the host's variables, weakest first.
func (h *Host) layers() [3]variables {
	return [...]variables{h.inherited.vars(), h.vars, h.inv.extra}
}

// lookup returns the definition that wins for the host, or nil.
func (h *Host) lookup(name string) *variable {
	var winner *variable
	for _, layer := range h.layers() {
		if v := layer[name]; v != nil {
			winner = h.inv.override(winner, v)
		}
	}
	return winner
}

// addHosts puts the hosts of one entry, which may have ranges and a port, in a group.
func (l *loader) addHosts(g *group, entry string, vars []*variable, at origin) error {
	if strings.TrimSpace(entry) == "" {
		return at.errorf("the host name is empty")
	}
	entry, port := hostrange.SplitPort(entry)
	names, err := hostrange.Expand(entry)
	if err != nil {
		return at.errorf("%w", err)
	}
	if len(names) == 0 {
		l.warnf("%s: the range runs backwards and names no host", at)
	}
	if strings.Contains(entry, "=") {
		l.warnf("%s: a host name holds \"=\"; group variables belong in a :vars section", at)
	}
	if l.hostEntries += len(names) * (1 + len(vars)); l.hostEntries > maxHostEntries {
		return at.errorf("ranges expand to more than %d host and variable entries", maxHostEntries)
	}
	for _, name := range names {
		isNew := l.hostByName[name] == nil
		h, err := l.ensureHost(name, at)
		if err != nil {
			return err
		}
		if isNew && port != "" {
			h.vars["ansible_port"] = portVariable(port, at)
		}
		g.addHost(h)
		l.assign(h.vars, vars...)
	}
	return nil
}

func (l *loader) ensureHost(name string, at origin) (*Host, error) {
	h := l.hostByName[name]
	if h == nil {
		if len(l.hosts) == maxHosts {
			return nil, at.errorf("the inventory has more than %d hosts", maxHosts)
		}
		h = &Host{Name: name, inv: l.Inventory, source: l.source, vars: variables{}}
		l.hostByName[name] = h
		l.hosts = append(l.hosts, h)
	}
	return h, nil
}
