// Package schedulerpolicy checks and migrates the scheduler's policy file of Kubernetes 1.6 to 1.11.
// Edits are made in the text, so order, weights, custom entries, unknown keys and layout all stay.
package schedulerpolicy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Policy is a parsed policy file.
type Policy struct {
	text  string
	lists map[string]list
}

// list is a JSON array in the text. Open is the offset just after its bracket.
type list struct {
	open    int
	entries []entry
}

// entry is one predicate or priority, and where it stands in the text.
type entry struct {
	Name string `json:"name"`
	// Argument makes it a custom entry, which may have any name.
	Argument   *json.RawMessage `json:"argument"`
	start, end int
}

// Parse reads a policy. Its errors name the line.
func Parse(text string) (*Policy, error) {
	var whole map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &whole); err != nil || whole == nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", lineAt(text, int(syntax.Offset)), err)
		}
		return nil, errors.New("it is not a JSON object")
	}
	p := &Policy{text: text, lists: map[string]list{}}
	stream := json.NewDecoder(strings.NewReader(text))
	_, _ = stream.Token() // the text is known to be an object, so only types can be wrong from here on
	for stream.More() {
		key, _ := stream.Token()
		var value json.RawMessage
		_ = stream.Decode(&value)
		if name, _ := key.(string); lifetimes[name] != nil && string(value) != "null" {
			if err := p.readList(name, value, int(stream.InputOffset())-len(value)); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func (p *Policy) readList(name string, value []byte, offset int) error {
	stream := json.NewDecoder(bytes.NewReader(value))
	if bracket, _ := stream.Token(); bracket != json.Delim('[') {
		return fmt.Errorf("line %d: %s is not a list", lineAt(p.text, offset), name)
	}
	l := list{open: offset + 1}
	for stream.More() {
		var raw json.RawMessage
		_ = stream.Decode(&raw)
		end := offset + int(stream.InputOffset())
		e := entry{start: end - len(raw), end: end}
		if json.Unmarshal(raw, &e) != nil || e.Name == "" {
			return fmt.Errorf("line %d: this entry of %s has no name", lineAt(p.text, e.start), name)
		}
		l.entries = append(l.entries, e)
	}
	p.lists[name] = l
	return nil
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(offset, len(text))], "\n")
}

func (p *Policy) String() string { return p.text }

// spliced returns the policy with text[start:end] replaced. Callers keep it well formed.
func (p *Policy) spliced(start, end int, replacement string) *Policy {
	edited, err := Parse(p.text[:start] + replacement + p.text[end:])
	if err != nil {
		panic("schedulerpolicy: an edit broke the policy: " + err.Error())
	}
	return edited
}

// without removes an entry with its comma.
func (p *Policy) without(name string, i int) *Policy {
	l := p.lists[name]
	switch e := l.entries[i]; {
	case i > 0:
		return p.spliced(l.entries[i-1].end, e.end, "")
	case len(l.entries) > 1:
		return p.spliced(e.start, l.entries[1].start, "")
	default:
		return p.spliced(l.open, e.end, "")
	}
}

// with inserts an entry at position i, spaced as its neighbours are.
func (p *Policy) with(name string, i int, text string) *Policy {
	l := p.lists[name]
	if len(l.entries) == 0 {
		return p.spliced(l.open, l.open, text)
	}
	gap := "," + p.text[l.open:l.entries[0].start]
	if len(l.entries) > 1 {
		gap = p.text[l.entries[0].end:l.entries[1].start]
	}
	if i == 0 {
		return p.spliced(l.entries[0].start, l.entries[0].start, text+gap)
	}
	return p.spliced(l.entries[i-1].end, l.entries[i-1].end, gap+text)
}
