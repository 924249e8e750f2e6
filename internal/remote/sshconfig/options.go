package sshconfig

import (
	"cmp"
	"slices"
	"strings"
)

// Options are ssh_config values by lower-case keyword.
type Options map[string][]string

// apply follows OpenSSH: the first value given wins, except that keys and certificates add up.
func (o Options) apply(d Directive) {
	switch d.Keyword {
	case "identityfile", "certificatefile":
		if !slices.Contains(o[d.Keyword], d.Args[0]) {
			o[d.Keyword] = append(o[d.Keyword], d.Args[0])
		}
	case "proxycommand", "proxyjump":
		if o["proxycommand"] == nil && o["proxyjump"] == nil {
			o[d.Keyword] = d.Args
			if d.Keyword == "proxycommand" {
				o[d.Keyword] = []string{d.Rest}
			}
		}
	case "challengeresponseauthentication":
		o.Set("kbdinteractiveauthentication", d.Args[0])
	case "pubkeyacceptedkeytypes":
		o.Set("pubkeyacceptedalgorithms", d.Args[0])
	default:
		if o[d.Keyword] == nil {
			o[d.Keyword] = d.Args
		}
	}
}

// Set gives a keyword a value, unless it has one.
func (o Options) Set(keyword, value string) {
	o.apply(Directive{Keyword: keyword, Args: []string{value}, Rest: value})
}

// Get returns a keyword's first value, or "".
func (o Options) Get(keyword string) string {
	if len(o[keyword]) == 0 {
		return ""
	}
	return o[keyword][0]
}

// UnlessNone is Get for the keywords that "none" switches off.
func (o Options) UnlessNone(keyword string) string {
	if strings.EqualFold(o.Get(keyword), "none") {
		return ""
	}
	return o.Get(keyword)
}

// Enabled reads a yes or no. Any other word, such as "ask", counts as yes.
func (o Options) Enabled(keyword string, byDefault bool) bool {
	switch strings.ToLower(o.Get(keyword)) {
	case "":
		return byDefault
	case "no", "false", "off":
		return false
	}
	return true
}

// HostName is the real name of the host that ssh was given as original.
func (o Options) HostName(original string) string {
	name := strings.NewReplacer("%h", original, "%%", "%").Replace(cmp.Or(o.Get("hostname"), "%h"))
	if strings.Contains(name, "%") {
		return name // the zone of an IPv6 address keeps its case
	}
	return strings.ToLower(name)
}
