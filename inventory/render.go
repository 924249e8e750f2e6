package inventory

import (
	"errors"
	"strings"

	"nodelift/inventory/internal/yaml11"
)

func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// Var returns the variable's value for this host.
func (h *Host) Var(name string) (Value, error) {
	v := h.lookup(name)
	if v == nil {
		return Value{}, nil
	}
	value := Value{name: name, text: v.text, at: v.at, defined: true}
	var err error
	value.data, err = mapLeaves(v.data, func(leaf any) (any, error) {
		switch leaf := leaf.(type) {
		case yaml11.Vault:
			return h.inv.keys.decrypt(string(leaf))
		case yaml11.Unsafe:
			return string(leaf), nil
		case string:
			if isTemplate(leaf) {
				return nil, errors.New("Jinja is not rendered yet")
			}
		}
		return leaf, nil
	})
	if err != nil {
		return Value{}, value.fault(err)
	}
	if text, ok := value.data.(string); ok {
		value.text = text
	}
	return value, nil
}
