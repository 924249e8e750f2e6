package openshift

import (
	"strconv"

	"nodelift/internal/facts"
	"nodelift/inventory"
)

// text returns a variable's text, which is empty when it is not set.
func text(h *inventory.Host, name string) (string, error) {
	value, err := h.Var(name)
	if err != nil || !value.Defined() {
		return "", err
	}
	return value.Text(), nil
}

// switched reports whether a variable is set to the given truth value.
func switched(h *inventory.Host, name string, to bool) (inventory.Value, bool) {
	value, _ := h.Var(name)
	truth, err := value.Bool()
	return value, value.Defined() && err == nil && truth == to
}

// number returns a variable that is a number above zero, or else the default.
func number(h *facts.Host, name string, otherwise float64) float64 {
	value, _ := text(h.Host, name)
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 {
		return n
	}
	return otherwise
}
