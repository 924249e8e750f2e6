package inventory

import (
	"maps"
	"strconv"
)

// variable is one assignment as written: not rendered, and inline vaults still closed.
type variable struct {
	name    string
	data    any
	text    string // the source text; empty for null and for YAML lists and mappings
	at      origin
	vaulted bool // comes from an encrypted file
}

type variables map[string]*variable

func portVariable(port string, at origin) *variable {
	v := &variable{name: "ansible_port", data: port, text: port, at: at}
	if n, err := strconv.Atoi(port); err == nil {
		v.data = n
	}
	return v
}

// define records an assignment, so that its secrets are known even if it is overridden.
func (l *loader) define(name string, data any, text string, at origin) *variable {
	if data == nil {
		text = ""
	}
	v := &variable{name: name, data: data, text: text, at: at, vaulted: l.encrypted[at.file]}
	l.definitions = append(l.definitions, v)
	return v
}

func (inv *Inventory) assign(to variables, vars ...*variable) {
	for _, v := range vars {
		to[v.name] = inv.override(to[v.name], v)
	}
}

func (inv *Inventory) assignAll(to, from variables) {
	for _, v := range from {
		inv.assign(to, v)
	}
}

// override returns what results when later is set on top of earlier, which may be nil.
func (inv *Inventory) override(earlier, later *variable) *variable {
	if earlier == nil || !inv.config.MergeHashes {
		return later
	}
	if _, isDict := later.data.(map[string]any); !isDict {
		return later
	}
	return &variable{
		name: later.name, data: mergeDicts(earlier.data, later.data),
		at: later.at, vaulted: earlier.vaulted || later.vaulted,
	}
}

func mergeDicts(earlier, later any) any {
	base, baseIsDict := earlier.(map[string]any)
	top, topIsDict := later.(map[string]any)
	if !baseIsDict || !topIsDict {
		return later
	}
	merged := maps.Clone(base)
	for key, value := range top {
		merged[key] = mergeDicts(base[key], value)
	}
	return merged
}

// mapLeaves copies data, with every scalar replaced by what change returns for it.
func mapLeaves(data any, change func(any) (any, error)) (_ any, err error) {
	switch data := data.(type) {
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			if list[i], err = mapLeaves(item, change); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		dict := make(map[string]any, len(data))
		for key, item := range data {
			if dict[key], err = mapLeaves(item, change); err != nil {
				return nil, err
			}
		}
		return dict, nil
	}
	return change(data)
}
