package inventory

import (
	"errors"
	"strings"
)

// Value is a variable's value for one host, rendered and decrypted. The zero Value is undefined.
type Value struct {
	name    string
	data    any
	text    string
	at      origin
	defined bool
}

// Defined reports whether the variable is set, even if to null.
func (v Value) Defined() bool { return v.defined }

// Text returns a scalar as it was written, so that version 3.10 does not become 3.1.
// Null and undefined give "". A list or mapping gives its INI source, or else JSON.
func (v Value) Text() string {
	if _, isText := v.data.(string); isText || v.text != "" || v.data == nil {
		return v.text
	}
	return string(appendJSON(nil, v.data, ""))
}

// Bool reads Ansible's truth words (true, yes, on, 1 and their opposites, in
// any case). Null and undefined are false; anything else is an error.
func (v Value) Bool() (bool, error) {
	truth, ok := truthWord(v.Text())
	if !ok && v.data != nil {
		return false, v.fault(errors.New("the value is neither true nor false"))
	}
	return truth, nil
}

// Data returns nil, a bool, an int (a json.Number when too large), a float64, a
// string, []any or map[string]any. A string that holds JSON stays a string.
func (v Value) Data() any { return v.data }

// Origin says where the value was set, such as "hosts:12".
func (v Value) Origin() string { return v.at.String() }

func (v Value) fault(cause error) error { return v.at.errorf("variable %q: %w", v.name, cause) }

func truthWord(word string) (truth, ok bool) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "y", "t", "1", "1.0":
		return true, true
	case "false", "no", "off", "n", "f", "0", "0.0":
		return false, true
	}
	return false, false
}
