// Package ansible is as much of Ansible as the stand-in playbooks need: INI
// inventories, command lines, and the default output.
package ansible

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Variables are kept as text. A list or a mapping is in YAML's flow style.
type Variables map[string]string

// Bool reads a variable as Ansible's filter of that name does.
func (v Variables) Bool(name string, fallback bool) bool {
	text, defined := v[name]
	if !defined {
		return fallback
	}
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(text))
}

type group struct {
	hosts, children []string
	variables       Variables
}

// Inventory is hosts in groups, with their variables.
type Inventory struct {
	groups map[string]*group
	hosts  map[string]Variables
	extra  Variables
}

var assignment = regexp.MustCompile(`(\w+)=("[^"]*"|'[^']*'|\S*)`)

func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && strings.HasSuffix(text, text[:1]) {
		return text[1 : len(text)-1]
	}
	return text
}

func (v Variables) assign(words string) {
	for _, match := range assignment.FindAllStringSubmatch(words, -1) {
		v[match[1]] = unquote(match[2])
	}
}

func (inv *Inventory) group(name string) *group {
	if inv.groups[name] == nil {
		inv.groups[name] = &group{variables: Variables{}}
	}
	return inv.groups[name]
}

func (inv *Inventory) parse(text string) error {
	current, kind := inv.group("ungrouped"), ""
	for number, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			header, _, _ := strings.Cut(line[1:], "]")
			header, kind, _ = strings.Cut(header, ":")
			current = inv.group(header)
		case kind == "children":
			current.children = append(current.children, strings.Fields(line)[0])
		case kind == "vars":
			name, value, ok := strings.Cut(line, "=")
			if !ok {
				return fmt.Errorf("line %d: Expected key=value, got: %s", number+1, line)
			}
			current.variables[strings.TrimSpace(name)] = unquote(strings.TrimSpace(value))
		default:
			name := strings.Fields(line)[0]
			if strings.ContainsAny(name, "[:") {
				return fmt.Errorf("line %d: the practice cluster takes only plain host names, not %s", number+1, name)
			}
			if inv.hosts[name] == nil {
				inv.hosts[name] = Variables{}
			}
			words, _, _ := strings.Cut(line, " #")
			inv.hosts[name].assign(words)
			current.hosts, inv.group("all").hosts = append(current.hosts, name), append(inv.group("all").hosts, name)
		}
	}
	return nil
}

// Hosts returns the hosts of a list of groups and names, such as "a,masters".
func (inv *Inventory) Hosts(pattern string) (hosts []string) {
	seen := map[string]bool{}
	var add func(names []string)
	add = func(names []string) {
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			if g := inv.groups[name]; g != nil {
				add(slices.Concat(g.hosts, g.children))
			} else if inv.hosts[name] != nil {
				hosts = append(hosts, name)
			}
		}
	}
	add(strings.Split(strings.ReplaceAll(pattern, ":", ","), ","))
	return hosts
}

// Variables returns a host's: those of all, of groups with children, of other groups, its own, and last the command line's.
func (inv *Inventory) Variables(host string) Variables {
	merged := maps.Clone(inv.groups["all"].variables)
	for _, parents := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(inv.groups)) {
			if g := inv.groups[name]; name != "all" && len(g.variables) > 0 && (len(g.children) > 0) == parents && slices.Contains(inv.Hosts(name), host) {
				maps.Copy(merged, g.variables)
			}
		}
	}
	maps.Copy(merged, inv.hosts[host])
	maps.Copy(merged, inv.extra)
	return merged
}
