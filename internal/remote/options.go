package remote

import (
	"errors"
	"slices"
	"strings"
)

// directive is one line of ssh_config, or one -o option.
type directive struct {
	keyword string   // lower case
	args    []string // never empty
	rest    string   // the arguments as written, for the keywords whose value is a command
	source  string   // "file line N", for errors
}

// parseDirective reads "Keyword args" or "Keyword=args". A blank line or comment has no keyword.
func parseDirective(line string) (directive, error) {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return directive{}, nil
	}
	end := strings.IndexAny(line+" ", " \t=")
	d := directive{keyword: strings.ToLower(line[:end])}
	d.rest = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[end:]), "="))
	var err error
	if d.args, err = splitWords(d.rest); err == nil && len(d.args) == 0 {
		err = errors.New(line[:end] + " has no value")
	}
	return d, err
}

// splitWords splits as OpenSSH does: either quote groups, a backslash escapes only a quote, a space
// or itself, and # at the start of a word ends the line.
func splitWords(text string) ([]string, error) {
	var words []string
	for text = strings.TrimLeft(text, " \t"); text != "" && text[0] != '#'; text = strings.TrimLeft(text, " \t") {
		var word []byte
		var quote byte
		for ; text != "" && (quote != 0 || text[0] != ' ' && text[0] != '\t'); text = text[1:] {
			switch c := text[0]; {
			case c == '\\' && len(text) > 1 && (strings.ContainsAny(text[1:2], `'"\`) || quote == 0 && text[1] == ' '):
				text = text[1:]
				word = append(word, text[0])
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote != 0 && c == quote:
				quote = 0
			default:
				word = append(word, c)
			}
		}
		if quote != 0 {
			return nil, errors.New("a quote is not closed")
		}
		words = append(words, string(word))
	}
	return words, nil
}

// options are ssh_config values by lower-case keyword.
type options map[string][]string

// apply follows OpenSSH: the first value given wins, except that keys and certificates add up.
func (o options) apply(d directive) {
	switch d.keyword {
	case "identityfile", "certificatefile":
		if !slices.Contains(o[d.keyword], d.args[0]) {
			o[d.keyword] = append(o[d.keyword], d.args[0])
		}
	case "proxycommand", "proxyjump":
		if o["proxycommand"] == nil && o["proxyjump"] == nil {
			o[d.keyword] = d.args
			if d.keyword == "proxycommand" {
				o[d.keyword] = []string{d.rest}
			}
		}
	case "challengeresponseauthentication":
		o.set("kbdinteractiveauthentication", d.args[0])
	case "pubkeyacceptedkeytypes":
		o.set("pubkeyacceptedalgorithms", d.args[0])
	default:
		if o[d.keyword] == nil {
			o[d.keyword] = d.args
		}
	}
}

func (o options) set(keyword, value string) {
	o.apply(directive{keyword: keyword, args: []string{value}, rest: value})
}

func (o options) get(keyword string) string {
	if len(o[keyword]) == 0 {
		return ""
	}
	return o[keyword][0]
}

// unlessNone is get for the keywords that "none" switches off.
func (o options) unlessNone(keyword string) string {
	if strings.EqualFold(o.get(keyword), "none") {
		return ""
	}
	return o.get(keyword)
}

func (o options) enabled(keyword string, byDefault bool) bool {
	switch strings.ToLower(o.get(keyword)) {
	case "":
		return byDefault
	case "no", "false", "off":
		return false
	}
	return true
}

// matchesPatterns applies OpenSSH's pattern lists: one pattern must match, and no negated one.
func matchesPatterns(name string, patterns []string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matchesWildcard(name, pattern) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// matchesWildcard knows only * and ?. Brackets are literal, as in "[host]:2222", so path.Match will not do.
func matchesWildcard(name, pattern string) bool {
	n, p, starName, starPattern := 0, 0, 0, -1
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			starName, starPattern = n, p
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			n, p = n+1, p+1
		case starPattern >= 0:
			starName++
			n, p = starName, starPattern
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
