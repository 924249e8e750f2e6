package inventory

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"nodelift/inventory/internal/pyliteral"
	"nodelift/inventory/internal/shlex"
)

var (
	sectionHeader = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine     = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
)

// iniParser reads Ansible's INI dialect. General INI libraries cannot: host
// lines are shell words, they may repeat, and they may start with a bracket.
type iniParser struct {
	*loader
	group   *group
	section string // "hosts", "vars" or "children"
	// Groups that were mentioned before any section defined them.
	pending      map[string]*mention
	pendingOrder []string
}

type mention struct {
	at      origin
	parents []parentLink // none when the mention is a :vars section
}

func (l *loader) parseINI(file, text string) error {
	p := iniParser{loader: l, group: l.ensureGroup(ungroupedGroup), section: "hosts", pending: map[string]*mention{}}
	at := origin{file: file}
	for line := range strings.Lines(text) {
		at.line++
		for part := range strings.FieldsFuncSeq(line, isLineBreak) {
			if err := p.line(strings.TrimSpace(part), at); err != nil {
				return err
			}
		}
	}
	return p.finish()
}

// isLineBreak matches Python's str.splitlines.
func isLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r >= 0x1c && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
}

func (p *iniParser) line(line string, at origin) error {
	if line == "" || line[0] == '#' || line[0] == ';' {
		return nil
	}
	if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return at.errorf(notUTF8)
	}
	if strings.HasPrefix(line, "```") {
		return at.errorf("a Markdown code fence is no part of an inventory")
	}
	if line[0] == '[' {
		if m := sectionHeader.FindStringSubmatch(line); m != nil {
			return p.header(m[1], m[2], at)
		}
		if strings.HasSuffix(line, "]") {
			return at.errorf("a section header is [group], [group:vars] or [group:children], without spaces")
		}
	}
	switch p.section {
	case "vars":
		return p.groupVar(line, at)
	case "children":
		return p.child(line, at)
	}
	return p.host(line, at)
}

func (p *iniParser) header(name, section string, at origin) error {
	switch section {
	case "", "hosts", "children":
		p.group = p.declare(name)
	case "vars":
		if p.groupByName[name] == nil {
			p.mention(name, at)
		}
		p.group = p.ensureGroup(name)
	default:
		return at.errorf("section type %q is none of hosts, vars and children", section)
	}
	p.section = section
	return nil
}

func (p *iniParser) mention(name string, at origin) *mention {
	if p.pending[name] == nil {
		p.pending[name] = &mention{at: at}
		p.pendingOrder = append(p.pendingOrder, name)
	}
	return p.pending[name]
}

// declare defines a group. Only now does it join the parents that named it
// earlier, which decides the order of their hosts.
func (p *iniParser) declare(name string) *group {
	g := p.ensureGroup(name)
	if earlier := p.pending[name]; earlier != nil {
		for _, parent := range earlier.parents {
			parent.addChild(g, parent.at)
		}
		delete(p.pending, name)
	}
	return g
}

func (p *iniParser) finish() error {
	for _, name := range p.pendingOrder {
		m := p.pending[name]
		if m == nil {
			continue
		}
		if len(m.parents) == 0 {
			return m.at.errorf("no section defines group %q, whose variables these are", name)
		}
		p.warnf("%s: no section defines child group %q; it is taken as empty", m.at, name)
		p.declare(name)
	}
	return nil
}

func (p *iniParser) child(line string, at origin) error {
	m := childLine.FindStringSubmatch(line)
	if m == nil {
		return at.errorf("a line in a :children section must be one group name")
	}
	if child := p.groupByName[m[1]]; child != nil {
		p.group.addChild(child, at)
		return nil
	}
	pending := p.mention(m[1], at)
	pending.parents = append(pending.parents, parentLink{p.group, at})
	return nil
}

func (p *iniParser) groupVar(line string, at origin) error {
	name, text, ok := strings.Cut(line, "=")
	if !ok {
		return at.errorf("a line in a :vars section must be key=value")
	}
	v, err := p.variable(strings.TrimSpace(name), strings.TrimSpace(text), at)
	if err != nil {
		return err
	}
	if v.data == v.text && v.text == strings.TrimSpace(text) && (strings.Contains(v.text, " #") || strings.Contains(v.text, "\t#")) {
		p.warnf("%s: the # and what follows it are part of %q; a :vars line takes no comment", at, v.name)
	}
	return p.setGroupVar(p.group, v)
}

func (p *iniParser) host(line string, at origin) error {
	words, err := shlex.SplitLine(line)
	if err != nil {
		return at.errorf("%w", err)
	}
	if strings.HasSuffix(words[0], ":") && !strings.HasSuffix(words[0], "::") {
		return at.errorf("the host name ends in a colon, with no port after it")
	}
	vars := make([]*variable, len(words)-1)
	for i, word := range words[1:] {
		name, text, ok := strings.Cut(word, "=")
		if !ok {
			// The word is not quoted: it may be the second half of a password.
			return at.errorf("word %d of the host line is not key=value; quote a value that holds spaces", i+2)
		}
		if vars[i], err = p.variable(name, text, at); err != nil {
			return err
		}
	}
	return p.addHosts(p.group, words[0], vars, at)
}

func (p *iniParser) variable(name, text string, at origin) (*variable, error) {
	data, err := pyliteral.Parse(text)
	if errors.Is(err, pyliteral.ErrNotLiteral) {
		return p.define(name, text, text, at), nil
	} else if err != nil {
		return nil, at.errorf("%w", err)
	}
	switch data := data.(type) {
	case string:
		text = data
	case []any, map[string]any:
	default:
		text, _, _ = strings.Cut(text, "#")
		text = strings.TrimSpace(text)
	}
	return p.define(name, data, text, at), nil
}
