package shell

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

// Options is a parsed command line.
type Options struct {
	Operands []string
	given    map[string][]string
}

// Has reports whether an option was given. Options go by their first name.
func (o Options) Has(name string) bool { return len(o.given[name]) > 0 }

// All returns every value of an option.
func (o Options) All(name string) []string { return o.given[name] }

// Get returns an option's last value, or the fallback.
func (o Options) Get(name, fallback string) string {
	if values := o.given[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return fallback
}

// Parse reads the arguments as GNU programs do, and refuses options that spec
// lacks. In "f|force m= reference=", "=" marks those with a value. A leading
// "+" ends the options at the first operand.
func (p *Process) Parse(spec string) (Options, error) {
	spec, inOrder := strings.CutPrefix(spec, "+")
	set := pflag.NewFlagSet(p.Name, pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SetInterspersed(!inOrder)
	options := Options{given: map[string][]string{}}
	for word := range strings.FieldsSeq(spec) {
		word, valued := strings.CutSuffix(word, "=")
		name, long, _ := strings.Cut(word, "|")
		short := name
		if len(name) > 1 {
			short, long = "", name
		} else if long == "" {
			long = "-" + name // cannot be typed
		}
		set.FuncP(long, short, "", func(value string) error {
			options.given[name] = append(options.given[name], value)
			return nil
		})
		if !valued {
			set.Lookup(long).NoOptDefVal = "true"
		}
	}
	if err := set.Parse(p.Args); err != nil {
		return options, refusal(err.Error())
	}
	options.Operands = set.Args()
	return options, nil
}

// WithOptions makes a Program of a function that takes parsed options and at
// least so many operands.
func WithOptions(spec string, operands int, run func(*Process, Options) error) Program {
	return func(p *Process) error {
		options, err := p.Parse(spec)
		if err != nil {
			return err
		}
		if len(options.Operands) < operands {
			return errors.New("missing operand")
		}
		return run(p, options)
	}
}
