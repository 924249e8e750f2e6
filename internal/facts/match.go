package facts

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// nameOverrides are the inventory variables that name a host's Node.
var nameOverrides = []string{"kube_override_hostname", "openshift_kubelet_name_override", "openshift_hostname"}

// Matcher finds each host's Node. Every later step uses the name that it found.
type Matcher struct {
	byName, byShortName, byAddress map[string][]*corev1.Node
	claimed                        map[string]*Host
}

// NewMatcher indexes the cluster's Nodes.
func NewMatcher(nodes []*corev1.Node) *Matcher {
	m := &Matcher{map[string][]*corev1.Node{}, map[string][]*corev1.Node{}, map[string][]*corev1.Node{}, map[string]*Host{}}
	for _, node := range nodes {
		m.byName[node.Name] = append(m.byName[node.Name], node)
		m.byShortName[shortName(node.Name)] = append(m.byShortName[shortName(node.Name)], node)
		for _, address := range node.Status.Addresses {
			m.byAddress[address.Address] = append(m.byAddress[address.Address], node)
		}
	}
	return m
}

func shortName(name string) string {
	if net.ParseIP(name) != nil {
		return name
	}
	short, _, _ := strings.Cut(name, ".")
	return short
}

// Match sets the host's Node or NodeErr. Two candidates are an error, never a guess,
// and so are two hosts with one Node.
func (m *Matcher) Match(h *Host) {
	h.Node, h.NodeErr = m.find(h)
	if h.NodeErr != nil || h.Machine == nil {
		return
	}
	name, info := h.Node.Name, h.Node.Status.NodeInfo
	if differ(info.MachineID, h.Machine.MachineID) && differ(info.BootID, h.Machine.BootID) {
		h.Node, h.NodeErr = nil, fmt.Errorf("the Node %s is another machine: its machine id and boot id are not this host's", name)
	} else if other := m.claimed[name]; other != nil && other != h {
		h.Node, h.NodeErr = nil, fmt.Errorf("both %s and %s are the Node %s", other.Name, h.Name, name)
	} else {
		m.claimed[name] = h
	}
}

// Strangers returns the Nodes that stand for none of the given hosts, which may lack their facts. Such a host
// may have a Node by another name, so the Nodes count only if they outnumber the hosts that are left over.
func (m *Matcher) Strangers(hosts []*Host) []string {
	unclaimed, leftOver := maps.Clone(m.byName), 0
	for _, h := range hosts {
		if node, err := m.find(h); err == nil {
			delete(unclaimed, node.Name)
		} else if h.Machine == nil {
			leftOver++
		}
	}
	if len(unclaimed) <= leftOver {
		return nil
	}
	return slices.Sorted(maps.Keys(unclaimed))
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

func (m *Matcher) find(h *Host) (*corev1.Node, error) {
	machine := h.Machine
	if machine == nil {
		machine = &Machine{}
	}
	overrides := []string{machine.Kubelet.NodeName}
	for _, variable := range nameOverrides {
		value, err := h.Var(variable)
		if err != nil {
			return nil, err
		}
		if value.Defined() {
			overrides = append(overrides, value.Text())
		}
	}
	names := []string{machine.Hostname, h.Name}
	for _, clue := range []struct {
		index map[string][]*corev1.Node
		keys  []string
	}{
		{m.byName, overrides[:1]},
		{m.byName, overrides[1:]},
		{m.byName, names[:1]},
		{m.byName, names[1:]},
		{m.byShortName, []string{shortName(names[0]), shortName(names[1])}},
		{m.byAddress, append([]string{h.Address}, machine.Addresses...)},
	} {
		var candidates []string
		for _, key := range clue.keys {
			for _, node := range clue.index[strings.ToLower(key)] {
				candidates = append(candidates, node.Name)
			}
		}
		slices.Sort(candidates)
		switch candidates = slices.Compact(candidates); len(candidates) {
		case 0:
		case 1:
			return m.byName[candidates[0]][0], nil
		default:
			return nil, fmt.Errorf("more than one Node could be this host: %s", strings.Join(candidates, ", "))
		}
	}
	return nil, fmt.Errorf("no Node has this host's name or address")
}
