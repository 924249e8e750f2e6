package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"nodelift/inventory/internal/jinja"
	"nodelift/inventory/internal/yaml11"
)

const maxReferenceDepth = 50

// Var returns the variable's value for this host: precedence applied, Jinja
// rendered and vaults opened. A variable that is not set is no error, but an
// undefined Value.
func (h *Host) Var(name string) (Value, error) {
	return hostScope{h, new(evaluation)}.value(name)
}

// evaluation is the state of one call to Var, shared by the variables that it refers to.
type evaluation struct {
	budget  jinja.Budget
	depth   int
	results map[hostVariable]*result // nil while being worked out
}

type hostVariable struct {
	host *Host
	name string
}

type result struct {
	value Value
	err   error
}

// hostScope is a host's variables as a template sees them.
type hostScope struct {
	host *Host
	*evaluation
}

func (s hostScope) value(name string) (Value, error) {
	v := s.host.lookup(name)
	if v == nil {
		return Value{}, nil
	}
	key, value := hostVariable{s.host, name}, Value{name: name, text: v.text, at: v.at, defined: true}
	switch known, started := s.results[key]; {
	case known != nil:
		return known.value, known.err
	case started:
		return Value{}, value.fault(errors.New("it refers to itself"))
	case s.depth >= maxReferenceDepth:
		return Value{}, value.fault(fmt.Errorf("references nest more than %d levels deep", maxReferenceDepth))
	case s.results == nil:
		s.results = map[hostVariable]*result{}
	}
	s.results[key] = nil
	s.depth++
	err := s.fill(&value, v.data)
	s.depth--
	if err != nil {
		value, err = Value{}, value.fault(err)
	}
	s.results[key] = &result{value, err}
	return value, err
}

// fill sets value's data and text from data as it was written.
func (s hostScope) fill(value *Value, data any) (err error) {
	source, _ := data.(string)
	if name, ok := jinja.Reference(source); ok && s.host.lookup(name) != nil {
		target, err := s.value(name)
		value.data, value.text = target.data, target.text
		return err
	}
	value.data, err = mapLeaves(data, s.open)
	if text, ok := value.data.(string); ok {
		value.text = text
	} else if jinja.IsTemplate(value.text) {
		value.text = ""
	}
	return err
}

func (s hostScope) open(leaf any) (any, error) {
	switch leaf := leaf.(type) {
	case yaml11.Vault:
		return s.host.inv.keys.decrypt(string(leaf))
	case yaml11.Unsafe:
		return string(leaf), nil
	case string:
		if jinja.IsTemplate(leaf) {
			return jinja.Render(leaf, s, &s.budget)
		}
	}
	return leaf, nil
}

func (s hostScope) Names() []string { return s.host.VarNames() }

func (s hostScope) Get(name string) (any, error) {
	h := s.host
	switch name {
	case "inventory_hostname":
		return h.Name, nil
	case "inventory_hostname_short":
		short, _, _ := strings.Cut(h.Name, ".")
		return short, nil
	case "group_names":
		return h.Groups(), nil
	case "groups":
		return h.inv.groupLists(), nil
	case "hostvars":
		return inventoryScope{h.inv, s.evaluation}, nil
	}
	switch value, err := s.value(name); {
	case err != nil || value.defined:
		return value.data, err
	case name == "inventory_file" && h.source != "":
		return h.source, nil
	case name == "inventory_dir" && h.source != "":
		return filepath.Dir(h.source), nil
	}
	return nil, fmt.Errorf("%q is %w", name, jinja.ErrUndefined)
}

// inventoryScope is hostvars.
type inventoryScope struct {
	inv *Inventory
	*evaluation
}

func (s inventoryScope) Names() []string { return hostNames(s.inv.hosts) }

func (s inventoryScope) Get(name string) (any, error) {
	if h := s.inv.hostByName[name]; h != nil {
		return hostScope{h, s.evaluation}, nil
	}
	return nil, fmt.Errorf("a host that is asked of hostvars is %w", jinja.ErrUndefined)
}

func (inv *Inventory) listGroups() map[string]any {
	lists := make(map[string]any, len(inv.groups))
	for _, g := range inv.groups {
		lists[g.name] = hostNames(g.members())
	}
	return lists
}

func hostNames(hosts []*Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}
