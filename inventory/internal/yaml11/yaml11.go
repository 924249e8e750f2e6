// Package yaml11 reads YAML and JSON as Ansible does: YAML 1.1 scalars, merge
// keys, silent duplicates, and the !vault and !unsafe tags. It keeps the order,
// line and source text that decoding into Go values would lose.
package yaml11

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"nodelift/inventory/internal/pyliteral"
)

// MaxAliased bounds the values that aliases may add to one document.
const MaxAliased = 1_000_000

type (
	// Vault is the ciphertext of a !vault value.
	Vault string
	// Unsafe is text that must never be rendered as Jinja.
	Unsafe string
)

// Kind is the shape of a Node.
type Kind int

// The shapes of a Node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is one value of a document. The zero Node is null.
type Node struct {
	Kind  Kind
	Line  int
	Text  string // a scalar as written, without its quotes
	Value any    // a scalar's meaning
	Items []Node
	Pairs []Pair
}

// Pair is one entry of a mapping.
type Pair struct{ Key, Value Node }

// Name is the pair's key as text.
func (p Pair) Name() string {
	name, _ := pyliteral.KeyText(p.Key.Value)
	return name
}

// Get returns the value of key in a mapping, or null.
func (n Node) Get(key string) Node {
	for _, pair := range n.Pairs {
		if pair.Key.Value == key {
			return pair.Value
		}
	}
	return Node{}
}

// Data converts the node to scalars, []any and map[string]any.
func (n Node) Data() any {
	switch n.Kind {
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Data()
		}
		return list
	case Map:
		dict := make(map[string]any, len(n.Pairs))
		for _, pair := range n.Pairs {
			dict[pair.Name()] = pair.Value.Data()
		}
		return dict
	}
	return n.Value
}

// Error is a fault in a document. It never quotes the document, which may hold secrets.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return e.Cause }

// Parse reads one document. Empty text is null.
func Parse(text string) (Node, error) {
	if json.Valid([]byte(text)) {
		return parseJSON(text)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return Node{}, nil
	} else if err != nil {
		return Node{}, syntaxError(err, text)
	}
	if err := decoder.Decode(&second); err == nil {
		return Node{}, &Error{second.Line, "a second YAML document starts here; only one is allowed"}
	} else if !errors.Is(err, io.EOF) {
		return Node{}, syntaxError(err, text)
	}
	return new(converter).convert(document.Content[0], place{})
}

func syntaxError(err error, text string) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1 // the library names every line but the first
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	if at := strings.IndexFunc(text, isForbidden); at >= 0 && strings.Contains(cause, "control characters") {
		line = 1 + strings.Count(text[:at], "\n")
	}
	if anchor, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
		before, _, _ := strings.Cut(text, "*"+strings.TrimSuffix(anchor, "' referenced"))
		line, cause = 1+strings.Count(before, "\n"), "an alias has no anchor; quote a value that starts with *"
	}
	if lines := strings.Split(text, "\n"); line > 0 && line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		cause = "the line is indented with a tab; YAML allows only spaces"
	}
	return &Error{line, "invalid YAML: " + cause}
}

func isForbidden(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r)
}
