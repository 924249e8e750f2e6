// Package pyliteral reads Python literals, as Ansible does with every value in
// an INI inventory.
package pyliteral

import (
	"errors"
	"fmt"
	"strings"
)

// MaxDepth bounds the nesting of lists and dicts.
const MaxDepth = 100

var (
	// ErrNotLiteral means that Python would refuse the text, so it stays a string.
	ErrNotLiteral = errors.New("not a Python literal")
	// ErrTooDeep means that the text nests more than MaxDepth levels.
	ErrTooDeep = fmt.Errorf("the value nests more than %d levels deep", MaxDepth)
)

// Parse evaluates text like ast.literal_eval. The result is nil, a bool, an int
// (a json.Number when too large), a float64, a string, []any (tuples and sets
// too) or map[string]any. Complex numbers and the ellipsis are not literals here.
func Parse(text string) (any, error) {
	p := parser{rest: text}
	items, sawComma := p.items("")
	switch {
	case p.err != nil:
		return nil, p.err
	case len(items) == 0:
		return nil, ErrNotLiteral
	case sawComma:
		return items, nil
	}
	return items[0], nil
}

type parser struct {
	rest  string
	depth int
	err   error
}

func (p *parser) fail(err error) any {
	if p.err == nil {
		p.err = err
	}
	return nil
}

func (p *parser) skipSpace() {
	p.rest = strings.TrimLeft(p.rest, " \t\f")
	if strings.HasPrefix(p.rest, "#") {
		p.rest = ""
	}
}

// take consumes token if it comes next. The empty token is the end of the text.
func (p *parser) take(token string) (found bool) {
	p.skipSpace()
	if token == "" {
		return p.rest == ""
	}
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

// each calls item for every comma-separated element up to closer.
func (p *parser) each(closer string, item func()) (sawComma bool) {
	for p.err == nil && !p.take(closer) {
		item()
		if !p.take(",") {
			if !p.take(closer) {
				p.fail(ErrNotLiteral)
			}
			break
		}
		sawComma = true
	}
	return sawComma
}

func (p *parser) items(closer string) (items []any, sawComma bool) {
	items = []any{}
	sawComma = p.each(closer, func() { items = append(items, p.value()) })
	return items, sawComma
}

func (p *parser) value() any {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > MaxDepth:
		return p.fail(ErrTooDeep)
	case p.take("["):
		items, _ := p.items("]")
		return items
	case p.take("("):
		items, sawComma := p.items(")")
		if len(items) == 1 && !sawComma {
			return items[0]
		}
		return items
	case p.take("{"):
		return p.dictOrSet()
	case p.take("True"):
		return true
	case p.take("False"):
		return false
	case p.take("None"):
		return nil
	case p.atString():
		return p.strings()
	}
	return p.number()
}

func (p *parser) dictOrSet() any {
	dict := map[string]any{}
	var set []any
	p.each("}", func() {
		key := p.value()
		name, hashable := KeyText(key)
		switch {
		case !hashable:
			p.fail(ErrNotLiteral)
		case p.take(":"):
			dict[name] = p.value()
		default:
			set = append(set, key)
		}
	})
	switch {
	case set == nil:
		return dict
	case len(dict) > 0:
		return p.fail(ErrNotLiteral)
	}
	return set
}

// KeyText spells a dict key as Python's JSON encoder does. Lists and dicts cannot be keys.
func KeyText(key any) (text string, ok bool) {
	switch key.(type) {
	case nil:
		return "null", true
	case []any, map[string]any:
		return "", false
	}
	return fmt.Sprint(key), true
}
