package inventory

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"nodelift/inventory/internal/yaml11"
)

const useListing = "save the output of `ansible-inventory --list` and pass that file"

// Text copied from a web page has these. YAML would take them as part of a name.
var noBreakSpaceAsSyntax = regexp.MustCompile(`^ *(-|[\w.-]+:)?\x{a0}`)

func parseDocument(file, text string) (yaml11.Node, error) {
	at := origin{file: file}
	for line := range strings.Lines(text) {
		if at.line++; !utf8.ValidString(line) {
			return yaml11.Node{}, at.errorf(notUTF8)
		}
		if strings.Contains(line, "\u00a0") && noBreakSpaceAsSyntax.MatchString(line) {
			return yaml11.Node{}, at.errorf("a no-break space (U+00A0) stands where YAML needs an ordinary one")
		}
	}
	document, err := yaml11.Parse(text)
	if fault, ok := errors.AsType[*yaml11.Error](err); ok {
		err = origin{file, fault.Line}.errorf("%w", fault)
	}
	return document, err
}

func (l *loader) parseYAML(file, text string) error {
	document, err := parseDocument(file, text)
	switch {
	case err != nil || document.Kind == yaml11.Null:
		return err
	case document.Kind != yaml11.Map:
		return origin{file, document.Line}.errorf("a YAML inventory must be a mapping of groups")
	case document.Get("plugin").Kind == yaml11.Scalar:
		return origin{file, document.Get("plugin").Line}.errorf("only Ansible can run an inventory plugin; %s", useListing)
	case isListing(document):
		return l.readListing(file, document)
	}
	for _, entry := range document.Pairs {
		if _, err := l.yamlGroup(file, entry); err != nil {
			return err
		}
	}
	return nil
}

// yamlGroup reads one group. It returns nil for an entry that Ansible would skip.
func (l *loader) yamlGroup(file string, entry yaml11.Pair) (*group, error) {
	if kind := entry.Value.Kind; kind != yaml11.Map && kind != yaml11.Null {
		l.warnf("%s: %q is skipped: a group is a mapping of hosts, vars and children", origin{file, entry.Key.Line}, entry.Name())
		return nil, nil
	}
	g := l.ensureGroup(entry.Key.Text)
	for _, section := range entry.Value.Pairs {
		at, name, body := origin{file, section.Key.Line}, section.Name(), section.Value
		if !slices.Contains([]string{"hosts", "vars", "children"}, name) {
			l.warnf("%s: %q in group %q is skipped: only hosts, vars and children belong there", at, name, g.name)
			continue
		}
		if _, isText := body.Value.(string); isText {
			body.Pairs = []yaml11.Pair{{Key: body}}
			if strings.Contains(body.Text, " ") {
				l.warnf("%s: %s of group %q is read as one name; end each name with a colon", at, name, g.name)
			}
		} else if body.Kind != yaml11.Map && body.Kind != yaml11.Null {
			return nil, at.errorf("%s of group %q must be a mapping, with a colon after each name and no dashes", name, g.name)
		}
		for _, item := range body.Pairs {
			if err := l.yamlGroupItem(file, g, name, item); err != nil {
				return nil, err
			}
		}
	}
	return g, nil
}

func (l *loader) yamlGroupItem(file string, g *group, section string, item yaml11.Pair) error {
	at := origin{file, item.Key.Line}
	switch section {
	case "vars":
		return l.setGroupVar(g, l.yamlVariable(file, item))
	case "children":
		child, err := l.yamlGroup(file, item)
		if child != nil {
			g.addChild(child, at)
		}
		return err
	}
	if _, isText := item.Key.Value.(string); !isText {
		return at.errorf("host name %q needs quotes, or YAML does not read it as text", item.Key.Text)
	}
	vars, err := l.yamlVariables(file, item.Value)
	if err != nil {
		return err
	}
	return l.addHosts(g, item.Key.Text, vars, at)
}

func (l *loader) yamlVariable(file string, entry yaml11.Pair) *variable {
	return l.define(entry.Name(), entry.Value.Data(), entry.Value.Text, origin{file, entry.Key.Line})
}

// yamlVariables reads a mapping of variables; null stands for none.
func (l *loader) yamlVariables(file string, node yaml11.Node) ([]*variable, error) {
	if node.Kind != yaml11.Map && node.Kind != yaml11.Null && node.Value != "" {
		return nil, origin{file, node.Line}.errorf("variables must be a mapping of `name: value`")
	}
	vars := make([]*variable, len(node.Pairs))
	for i, entry := range node.Pairs {
		vars[i] = l.yamlVariable(file, entry)
	}
	return vars, nil
}
