package inventory

import (
	"errors"
	"slices"

	"nodelift/inventory/internal/yaml11"
)

// A listing is what `ansible-inventory --list` and inventory scripts print. WriteJSON writes one.

// isListing tells the saved output of --list from a YAML inventory.
func isListing(document yaml11.Node) bool {
	return document.Get("_meta").Get("hostvars").Kind == yaml11.Map
}

func (l *loader) readListing(file string, listing yaml11.Node) error {
	for _, entry := range listing.Pairs {
		if entry.Name() != "_meta" {
			if err := l.listedGroup(file, l.ensureGroup(entry.Name()), entry.Value); err != nil {
				return err
			}
		}
	}
	for _, entry := range listing.Get("_meta").Get("hostvars").Pairs {
		if h := l.hostByName[entry.Name()]; h != nil {
			if err := l.setHostVars(file, h, entry.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) listedGroup(file string, g *group, body yaml11.Node) error {
	hosts, children := body.Get("hosts"), body.Get("children")
	if body.Kind != yaml11.Map {
		hosts = body
	}
	for _, names := range []yaml11.Node{hosts, children} {
		notName := func(n yaml11.Node) bool { return n.Kind != yaml11.Scalar || n.Text == "" }
		if names.Kind != yaml11.List && names.Kind != yaml11.Null || slices.ContainsFunc(names.Items, notName) {
			return origin{file, names.Line}.errorf("hosts and children of group %q must be lists of names", g.name)
		}
	}
	for _, name := range hosts.Items {
		h, err := l.ensureHost(name.Text, origin{file, name.Line})
		if err != nil {
			return err
		}
		g.addHost(h)
	}
	for _, name := range children.Items {
		g.addChild(l.ensureGroup(name.Text), origin{file, name.Line})
	}
	vars, err := l.yamlVariables(file, body.Get("vars"))
	for _, v := range vars {
		err = errors.Join(err, l.setGroupVar(g, v))
	}
	return err
}

func (l *loader) setHostVars(file string, h *Host, node yaml11.Node) error {
	vars, err := l.yamlVariables(file, node)
	l.assign(h.vars, vars...)
	return err
}
