package jinja

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// gonja flattens errors into text that quotes operands and the template itself.
// So our own errors travel through it as numbered tickets, and its text is
// only classified, never shown.
var (
	ticket        = regexp.MustCompile("\x00([0-9]+)\x00")
	missingMember = regexp.MustCompile(`(?:attribute|item) .* not found|Can't use (?:getattr|Getitem) on None`)
	missingPlugin = regexp.MustCompile(`(filter|test) ['"](?:` + holdPrefix + `)?(\w+)['"] not found|unknown (method) '(\w+)'`)

	errOperands = errors.New("a Jinja operator, filter or function got values that it cannot take")
	errNoMember = fmt.Errorf("an attribute or item is %w", ErrUndefined)
)

func (r *rendering) fail(err error) *exec.Value {
	r.failures = append(r.failures, err)
	return exec.AsValue(fmt.Errorf("\x00%d\x00", len(r.failures)-1))
}

func (r *rendering) explain(err error) error {
	text := err.Error()
	if m := ticket.FindStringSubmatch(text); m != nil {
		if i, err := strconv.Atoi(m[1]); err == nil && i < len(r.failures) {
			return r.failures[i]
		}
	}
	if m := missingPlugin.FindStringSubmatch(text); m != nil {
		return fmt.Errorf("the Jinja %s %q is not supported", m[1]+m[3], m[2]+m[4])
	}
	if missingMember.MatchString(text) {
		return errNoMember
	}
	return errOperands
}

// isUndefined tells a missing value from a failure, such as a closed vault, that no default may hide.
func (r *rendering) isUndefined(value *exec.Value) bool {
	return value.IsError() && errors.Is(r.explain(value), ErrUndefined)
}

// check returns the first failure inside value, or else value. gonja would print
// one that sits in a list as if it were data. Visiting is charged to the budget.
func (r *rendering) check(value *exec.Value) *exec.Value {
	r.budget.spent++
	switch {
	case r.budget.spent > maxWork:
		return r.fail(errTooLong)
	case value.IsFloat() && math.IsInf(value.Float(), 0): // a division by zero
		return r.fail(errOperands)
	case value.IsString():
		size := len(value.String())
		if r.budget.spent += size / 64; size > maxOutput {
			return r.fail(errTooLarge)
		}
	case value.IsList(), value.IsDict():
		result := value
		value.Iterate(func(_, _ int, item, entry *exec.Value) bool {
			if entry != nil {
				item = entry
			}
			if checked := r.check(exec.ToValue(item.Interface())); checked.IsError() {
				result = checked
			}
			return result == value
		}, func() {})
		return result
	}
	return value
}
