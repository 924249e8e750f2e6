// Package yamlmap reads and edits the free-form YAML files that configure a kubelet.
package yamlmap

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"
	"sigs.k8s.io/yaml"
)

// Map is a YAML mapping. Keys that nodelift does not know pass through it unchanged.
type Map map[string]any

// parsed holds the latest documents by their text. Many hosts have the same one.
var parsed = lru.New(256)

// Parse reads a document that must be of the given kind. The result is the caller's to change.
func Parse(text, kind string) (Map, error) {
	cached, found := parsed.Get(text)
	m, _ := cached.(Map)
	if !found {
		if err := yaml.Unmarshal([]byte(text), &m); err != nil {
			return nil, fmt.Errorf("it does not parse: %w", err)
		}
		parsed.Add(text, m)
	}
	if m["kind"] != kind {
		return nil, fmt.Errorf("it is not a %s", kind)
	}
	return runtime.DeepCopyJSON(m), nil
}

// VerifyKind returns a config wait's test that a file parses as the given kind.
func VerifyKind(kind string) func(context.Context, string) (string, error) {
	return func(_ context.Context, content string) (string, error) {
		if _, err := Parse(content, kind); err != nil {
			return err.Error(), nil
		}
		return "", nil
	}
}

// Get returns the value at a dotted path, or nil.
func (m Map) Get(path string) any {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		return m[key]
	}
	child, _ := m[key].(map[string]any)
	return Map(child).Get(rest)
}

// Text returns the string at a dotted path, or "".
func (m Map) Text(path string) string {
	text, _ := m.Get(path).(string)
	return text
}

// Texts returns the items of the list at a dotted path.
func (m Map) Texts(path string) []string {
	items, _ := m.Get(path).([]any)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return texts
}

// Set puts a value at a dotted path, making the mappings on the way.
func (m Map) Set(path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		m[key] = value
		return
	}
	child, ok := m[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		m[key] = child
	}
	Map(child).Set(rest, value)
}

// String writes the document with sorted keys, as the programs that generate these files do.
func (m Map) String() string {
	text, _ := yaml.Marshal(m) // it holds only what was parsed, strings and lists
	return string(text)
}
