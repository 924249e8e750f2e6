package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"nodelift/inventory/internal/shlex"
)

// connectionReader reads a host's ansible_* variables, keeping the first fault.
// Its methods take a setting's aliases, weakest first and without the prefix.
type connectionReader struct {
	host *Host
	err  error
}

// value returns the strongest alias that is set, at whatever level it was set.
func (r *connectionReader) value(aliases ...string) Value {
	for _, alias := range slices.Backward(aliases) {
		value, err := r.host.Var("ansible_" + alias)
		if r.fail(err); value.Data() != nil {
			return value
		}
	}
	return Value{}
}

func (r *connectionReader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *connectionReader) text(aliases ...string) string { return r.value(aliases...).Text() }

func (r *connectionReader) number(aliases ...string) int {
	value := r.value(aliases...)
	n, err := strconv.ParseUint(cmp.Or(value.Text(), "0"), 10, 16)
	if err != nil {
		r.fail(value.fault(errors.New("the value is not a number from 0 to 65535")))
	}
	return int(n)
}

func (r *connectionReader) truth(fallback bool, aliases ...string) bool {
	value := r.value(aliases...)
	if !value.Defined() {
		return fallback
	}
	truth, err := value.Bool()
	r.fail(err)
	return truth
}

func (r *connectionReader) words(fallback string, aliases ...string) []string {
	value := r.value(aliases...)
	text := fallback
	if value.Defined() {
		text = value.Text()
	}
	words, err := shlex.Split(text)
	if err != nil && value.Defined() {
		r.fail(value.fault(err))
	} else if err != nil {
		r.fail(fmt.Errorf("%s from the command line or Ansible's configuration: %w", aliases[0], err))
	}
	return words
}

func (r *connectionReader) isLocal() bool {
	value := r.value("connection")
	switch shortPluginName(value.Text()) {
	case "local":
		return true
	case "", "ssh", "smart", "paramiko", "paramiko_ssh", "libssh", "mitogen_ssh":
	default:
		r.fail(value.fault(errors.New("only ssh and local connections are supported")))
	}
	return false
}
