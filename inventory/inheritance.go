package inventory

import (
	"cmp"
	"slices"
	"sync"
)

// inheritance is what hosts in the same groups share.
type inheritance struct {
	groups []string // sorted, without "all"
	vars   func() variables
}

// shareInheritance gives hosts with the same groups one set of group variables,
// so that memory grows with the hosts and not with hosts times variables.
func (inv *Inventory) shareInheritance() {
	shared := map[string]*inheritance{}
	var key []byte
	for _, h := range inv.hosts {
		key = key[:0]
		for _, g := range h.direct {
			key = append(append(key, g.name...), 0)
		}
		if h.inherited = shared[string(key)]; h.inherited == nil {
			h.inherited = inv.inherit(h.direct)
			shared[string(key)] = h.inherited
		}
	}
}

func (inv *Inventory) inherit(direct []*group) *inheritance {
	groups := withAncestors(direct)
	all, others := groups[0], groups[1:]
	var names []string
	for _, g := range others {
		names = append(names, g.name)
	}
	slices.Sort(names)
	return &inheritance{groups: names, vars: sync.OnceValue(func() variables {
		vars := variables{}
		for _, g := range groups {
			inv.assignAll(vars, g.vars)
		}
		for _, fromFiles := range all.fileVars {
			inv.assignAll(vars, fromFiles)
		}
		for dir := range all.fileVars {
			for _, g := range others {
				inv.assignAll(vars, g.fileVars[dir])
			}
		}
		return vars
	})}
}

// withAncestors returns the groups and all above them, weakest variables first.
func withAncestors(groups []*group) []*group {
	found := reachable(groups, func(g *group) (parents []*group) {
		for _, link := range g.parents {
			parents = append(parents, link.group)
		}
		return parents
	})
	slices.SortFunc(found, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	return found
}
