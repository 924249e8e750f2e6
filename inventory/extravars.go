package inventory

import (
	"errors"
	"fmt"
	"strings"

	"nodelift/inventory/internal/home"
	"nodelift/inventory/internal/jinja"
	"nodelift/inventory/internal/yaml11"
)

// ExtraVars returns the merged -e variables, or nil, ready to be handed to
// Ansible as JSON: Jinja is not rendered and vaults are opened. Text that must
// not be rendered, and a vault that no password opens, keep Ansible's JSON markers.
func (inv *Inventory) ExtraVars() map[string]any {
	if len(inv.extra) == 0 {
		return nil
	}
	vars := make(map[string]any, len(inv.extra))
	for name, v := range inv.extra {
		vars[name], _ = mapLeaves(v.data, func(leaf any) (any, error) { return inv.exportLeaf(leaf), nil })
	}
	return vars
}

func (inv *Inventory) exportLeaf(leaf any) any {
	switch leaf := leaf.(type) {
	case yaml11.Vault:
		plain, err := inv.keys.decrypt(string(leaf))
		if err != nil {
			return map[string]any{yaml11.VaultKey: string(leaf)}
		}
		return inv.exportLeaf(yaml11.Unsafe(plain))
	case yaml11.Unsafe:
		if jinja.IsTemplate(string(leaf)) {
			return map[string]any{yaml11.UnsafeKey: string(leaf)}
		}
		return string(leaf)
	}
	return leaf
}

func (l *loader) loadExtraVars(argument string) error {
	at := origin{file: "-e"}
	if path, ok := strings.CutPrefix(argument, "@"); ok {
		return l.loadVarsFile(home.Expand(path), l.extra)
	}
	if strings.HasPrefix(argument, "{") || strings.HasPrefix(argument, "[") {
		return l.parseVars(at.file, argument, l.extra)
	}
	pairs, err := splitPairs(argument)
	if err != nil {
		return at.errorf("%w", err)
	}
	for _, pair := range pairs {
		l.assign(l.extra, l.define(pair.name, pair.value, pair.value, at))
	}
	return nil
}

type pair struct{ name, value string }

// splitPairs reads the key=value form of -e. Spaces inside quotes or Jinja
// delimiters do not split, only a value's outer quotes are removed, and every
// value is a string.
func splitPairs(text string) ([]pair, error) {
	words, err := splitOutsideJinja(text)
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(words))
	for i, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("word %d is not key=value; quote a value that holds spaces, and put @ before a file name", i+1)
		}
		pairs[i] = pair{name, unquote(unescapePair.Replace(value))}
	}
	return pairs, nil
}

var unescapePair = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\t`, "\t", `\r`, "\r")

func splitOutsideJinja(text string) ([]string, error) {
	var (
		words        []string
		start, depth int
		quote        byte
	)
	text += " "
	for i := 0; i < len(text); i++ {
		switch c, two := text[i], text[i:min(i+2, len(text))]; {
		case two == `\\` || two == `\"` || two == `\'`:
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case two == "{{" || two == "{%":
			depth++
			i++
		case depth > 0 && (two == "}}" || two == "%}"):
			depth--
			i++
		case depth == 0 && (c == ' ' || c == '\n'):
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		}
	}
	if quote != 0 || depth > 0 {
		return nil, errors.New("a quote or a Jinja block is never closed")
	}
	return words, nil
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}
