package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodelift/inventory/internal/home"
	"nodelift/inventory/internal/hostrange"
)

var (
	colonTerm = regexp.MustCompile(`(?:[^\s:\[\]]|\[[^\]]*\])+`)
	subscript = regexp.MustCompile(`^(.+)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$`)
	globPiece = regexp.MustCompile(`(?s)\[!?\]?[^\]]*\]|.`)
)

// Select returns the hosts that an Ansible pattern names, in Ansible's order. ""
// is "all", and a term "@file" stands for the terms in that file, one a line.
// Selecting nothing is an error; a term that names nothing adds to Warnings.
func (inv *Inventory) Select(pattern string) ([]*Host, error) {
	terms, err := splitPattern(pattern)
	if err != nil {
		return nil, err
	}
	isFilter := func(term string) bool { return term[0] == '&' || term[0] == '!' }
	plain := slices.DeleteFunc(slices.Clone(terms), isFilter)
	if len(plain) == 0 && (pattern == "" || len(terms) > 0) {
		plain = []string{allGroup}
	}
	var selected []*Host
	for _, term := range plain {
		if h := inv.hostByName[term]; h != nil {
			selected = append(selected, h)
			continue
		}
		hosts, err := inv.matchTerm(term)
		if err != nil {
			return nil, err
		}
		selected = append(selected, hosts...)
	}
	for _, term := range terms {
		if !isFilter(term) {
			continue
		}
		hosts, err := inv.matchTerm(term[1:])
		if err != nil {
			return nil, err
		}
		matched := hostSet(hosts)
		selected = slices.DeleteFunc(selected, func(h *Host) bool { return matched[h] == (term[0] == '!') })
	}
	switch {
	case len(selected) > 0:
		return unique(selected), nil
	case pattern == "":
		return nil, errors.New("the inventory has no hosts")
	}
	return nil, fmt.Errorf("no host matches %q", pattern)
}

func hostSet(hosts []*Host) map[*Host]bool {
	set := make(map[*Host]bool, len(hosts))
	for _, h := range hosts {
		set[h] = true
	}
	return set
}

func splitPattern(pattern string) (terms []string, err error) {
	pieces := strings.Split(pattern, ",")
	if len(pieces) == 1 && !isAddress(pattern) {
		pieces = colonTerm.FindAllString(pattern, -1)
	}
	for _, piece := range pieces {
		lines := strings.TrimSpace(piece)
		if path, ok := strings.CutPrefix(lines, "@"); ok {
			if lines, err = readText(home.Expand(path)); err != nil {
				return nil, err
			}
		}
		for line := range strings.Lines(lines) {
			if term := strings.TrimSpace(line); term != "" {
				terms = append(terms, term)
			}
		}
	}
	return terms, nil
}

// isAddress reports whether the colons in pattern belong to one address.
func isAddress(pattern string) bool {
	_, port := hostrange.SplitPort(pattern)
	_, err := netip.ParseAddr(pattern)
	return port != "" || err == nil
}

func (inv *Inventory) matchTerm(term string) ([]*Host, error) {
	m := subscript.FindStringSubmatch(term)
	if m == nil || term[0] == '~' {
		return inv.matchNames(term)
	}
	hosts, err := inv.matchNames(m[1])
	// Digits that overflow give the nearest int, which is out of range as it should be.
	first, _ := strconv.Atoi(m[2] + m[3])
	last, _ := strconv.Atoi(m[4])
	if first < 0 {
		first += len(hosts)
	}
	if m[2] != "" {
		last = first
	} else if m[4] == "" || last >= len(hosts) {
		last = len(hosts) - 1
	}
	if first < 0 || first > last || last >= len(hosts) {
		return nil, err
	}
	return hosts[first : last+1], nil
}

func (inv *Inventory) matchNames(term string) ([]*Host, error) {
	matches, err := compileTerm(term)
	if err != nil {
		return nil, fmt.Errorf("host pattern %q: %w", term, err)
	}
	var hosts []*Host
	matchedGroup := false
	for _, g := range inv.groups {
		if matches(g.name) {
			matchedGroup = true
			hosts = append(hosts, g.members()...)
		}
	}
	if !matchedGroup || strings.HasPrefix(term, "~") || strings.ContainsAny(term, ".?*[") {
		for _, h := range inv.hosts {
			if matches(h.Name) {
				hosts = append(hosts, h)
			}
		}
	}
	if len(hosts) == 0 && !matchedGroup {
		if term == "localhost" || term == "127.0.0.1" || term == "::1" {
			return []*Host{inv.implicitLocalhost(term)}, nil
		}
		inv.warnf("no host or group matches %q", term)
	}
	return hosts, nil
}

// compileTerm understands ~regex, anchored at the start only, and Python's fnmatch globs.
func compileTerm(term string) (matches func(string) bool, err error) {
	expression, isRegex := strings.CutPrefix(term, "~")
	if !isRegex {
		if !strings.ContainsAny(term, "*?[") {
			return func(name string) bool { return name == term }, nil
		}
		expression = "(?s)" + globPiece.ReplaceAllStringFunc(term, translateGlob) + "$"
	}
	compiled, err := regexp.Compile("^(?:" + expression + ")")
	if err != nil {
		return nil, err
	}
	return compiled.MatchString, nil
}

func translateGlob(piece string) string {
	switch {
	case piece == "*":
		return ".*"
	case piece == "?":
		return "."
	case piece[0] != '[' || len(piece) < 3 || piece == "[!]":
		return regexp.QuoteMeta(piece)
	case piece[1] == '!':
		return "[^" + regexp.QuoteMeta(piece[2:len(piece)-1]) + "]"
	}
	return "[" + regexp.QuoteMeta(piece[1:len(piece)-1]) + "]"
}

// implicitLocalhost is the machine that Ansible runs on. It is in no group, so it has no role.
func (inv *Inventory) implicitLocalhost(name string) *Host {
	local := &variable{name: "ansible_connection", data: "local", text: "local"}
	return &Host{
		Name: name, inv: inv, vars: variables{local.name: local},
		inherited: inv.inherit([]*group{inv.groupByName[allGroup]}),
	}
}
