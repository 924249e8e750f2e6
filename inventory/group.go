package inventory

import (
	"slices"
	"strconv"
	"sync"
)

const (
	allGroup       = "all"
	ungroupedGroup = "ungrouped"

	maxGroupDepth = 100
)

type group struct {
	name     string
	hosts    []*Host
	children []*group
	parents  []parentLink
	vars     variables   // from the inventory itself
	fileVars []variables // from group_vars, one set for each inventory directory
	priority int
	depth    int // the longest path from "all"
	members  func() []*Host
}

type parentLink struct {
	*group
	at origin
}

// ensureGroup returns the named group, defining it if need be.
func (inv *Inventory) ensureGroup(name string) *group {
	g := inv.groupByName[name]
	if g == nil {
		g = &group{name: name, vars: variables{}, priority: 1}
		g.members = sync.OnceValue(g.collectMembers)
		inv.groupByName[name] = g
		inv.groups = append(inv.groups, g)
	}
	return g
}

func (g *group) addChild(child *group, at origin) {
	if !slices.ContainsFunc(child.parents, func(p parentLink) bool { return p.group == g }) {
		g.children = append(g.children, child)
		child.parents = append(child.parents, parentLink{g, at})
	}
}

func (g *group) addHost(h *Host) {
	if !slices.Contains(h.direct, g) {
		g.hosts = append(g.hosts, h)
		h.direct = append(h.direct, g)
	}
}

func (inv *Inventory) setGroupVar(g *group, v *variable) error {
	if v.name != "ansible_group_priority" {
		inv.assign(g.vars, v)
		return nil
	}
	priority, err := strconv.Atoi(v.text)
	if err != nil {
		return v.at.errorf("ansible_group_priority must be a whole number")
	}
	g.priority = priority
	return nil
}

// collectMembers goes breadth first: the group's own hosts, then each level of children.
func (g *group) collectMembers() []*Host {
	var hosts []*Host
	for _, member := range reachable([]*group{g}, func(g *group) []*group { return g.children }) {
		hosts = append(hosts, member.hosts...)
	}
	return unique(hosts)
}

func reachable(start []*group, next func(*group) []*group) []*group {
	var found []*group
	seen := map[*group]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if g := queue[0]; !seen[g] {
			seen[g] = true
			found = append(found, g)
			queue = append(queue, next(g)...)
		}
	}
	return found
}

func unique(hosts []*Host) []*Host {
	seen := make(map[*Host]bool, len(hosts))
	return slices.DeleteFunc(hosts, func(h *Host) bool {
		repeated := seen[h]
		seen[h] = true
		return repeated
	})
}

// reconcile hangs parentless groups under "all" and settles who is "ungrouped".
func (inv *Inventory) reconcile() error {
	all, ungrouped := inv.groupByName[allGroup], inv.groupByName[ungroupedGroup]
	for _, g := range inv.groups {
		if g != all && len(g.parents) == 0 {
			all.addChild(g, origin{})
		}
	}
	for _, g := range inv.groups {
		if err := g.measureDepth(nil); err != nil {
			return err
		}
	}
	for _, h := range inv.hosts {
		if slices.ContainsFunc(h.direct, func(g *group) bool { return g != all && g != ungrouped }) {
			h.direct = slices.DeleteFunc(h.direct, func(g *group) bool { return g == ungrouped })
		} else {
			ungrouped.addHost(h)
		}
	}
	ungrouped.hosts = slices.DeleteFunc(ungrouped.hosts, func(h *Host) bool { return !slices.Contains(h.direct, ungrouped) })
	return nil
}

// measureDepth sets g.depth. below is the chain of descendants that led here.
func (g *group) measureDepth(below []*group) error {
	if g.depth > 0 {
		return nil
	}
	below = append(below, g)
	depth := 0
	for _, parent := range g.parents {
		if g.name == allGroup || slices.Contains(below, parent.group) {
			return parent.at.errorf("groups %q and %q contain each other", parent.name, g.name)
		}
		if len(below) <= maxGroupDepth {
			if err := parent.measureDepth(below); err != nil {
				return err
			}
		}
		if depth = max(depth, parent.depth+1); max(depth, len(below)) > maxGroupDepth && parent.at.file != "" {
			return parent.at.errorf("groups nest more than %d levels deep", maxGroupDepth)
		}
	}
	g.depth = depth
	return nil
}
