// Package jinja renders the Jinja in inventory variables, using gonja. A
// template sees variables and the environment and nothing else: it cannot read
// files or run programs, and its work is bounded.
package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

const (
	maxSource = 64 << 10
	maxOutput = 1 << 20
	maxWork   = 1_000_000
)

var (
	// ErrUndefined marks the failures that `default` and `is defined` may absorb.
	ErrUndefined = errors.New("undefined")

	errSyntax   = errors.New("invalid or unsupported Jinja")
	errTooLarge = fmt.Errorf("the rendered value is larger than %d MiB", maxOutput>>20)
	errTooLong  = fmt.Errorf("rendering takes more than %d steps", maxWork)
)

// Scope is a mapping whose values are worked out on demand. Get returns plain
// data or another Scope, and an error wrapping ErrUndefined for an unknown name.
type Scope interface {
	Get(name string) (any, error)
	Names() []string
}

// Budget is the work spent on one value, including the variables that it refers to.
type Budget struct{ spent int }

// IsTemplate reports whether text needs rendering.
func IsTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") ||
		strings.Contains(text, "{#") && strings.Contains(text, "#}")
}

var reference = regexp.MustCompile(`^\{\{\s*([A-Za-z_]\w*)\s*\}\}$`)

// Reference returns name if source is just "{{ name }}".
func Reference(source string) (name string, ok bool) {
	if m := reference.FindStringSubmatch(source); m != nil {
		return m[1], true
	}
	return "", false
}

// Render evaluates source. A lone expression keeps its type; anything else is a
// string. Errors quote names but no values, which may be secret.
func Render(source string, scope Scope, budget *Budget) (result any, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the template is larger than %d KiB", maxSource>>10)
	}
	r := &rendering{budget: budget}
	defer func() {
		// gonja panics on some operands, such as a modulus of zero.
		if recover() != nil {
			result, err = nil, errOperands
		}
		if budget.spent > maxWork {
			result, err = nil, errTooLong
		}
	}()
	return r.run(source, scope)
}

// rendering is the state of one call to Render.
type rendering struct {
	budget   *Budget
	failures []error
	text     strings.Builder
	printed  *exec.Value // the latest {{ expression }}
}

func (r *rendering) run(source string, scope Scope) (any, error) {
	settings := config.New()
	settings.StrictUndefined, settings.TrimBlocks, settings.KeepTrailingNewline = true, true, true
	stream, names, err := prepare(tokens.LexAll(source, settings))
	if err != nil {
		return nil, err
	}
	environment := r.environment()
	for _, name := range names {
		if !environment.Context.Has(name) {
			environment.Context.Set(name, r.fetch(scope, name))
		}
	}
	// A Template can only be made from text, so an empty one carries the prepared tree.
	loader := loaders.MustNewMemoryLoader(map[string]string{"/": ""})
	carrier, err := exec.NewTemplate("/", settings, loader, environment)
	if err != nil {
		return nil, err
	}
	renderer := exec.NewRenderer(environment, r, settings, loader, carrier)
	if renderer.RootNode, err = parser.NewParser("/", stream, settings, loader, environment.ControlStructures).Parse(); err != nil {
		return nil, errSyntax
	}
	if err := renderer.Execute(); err != nil {
		return nil, r.explain(err)
	}
	if isLoneExpression(renderer.RootNode) {
		return plain(r.printed)
	}
	return r.text.String(), nil
}

func isLoneExpression(root *nodes.Template) bool {
	if len(root.Nodes) != 1 {
		return false
	}
	_, isExpression := root.Nodes[0].(*nodes.Output)
	return isExpression
}

func (r *rendering) Write(p []byte) (int, error) {
	if r.text.Len()+len(p) > maxOutput {
		return 0, r.fail(errTooLarge)
	}
	return r.text.Write(p)
}

// plain turns a gonja value into nil, scalars, []any and map[string]any.
func plain(value *exec.Value) (any, error) {
	data := value.ToGoSimpleType(false)
	if !isPlain(data) {
		return nil, errors.New("the result is not plain data")
	}
	return data, nil
}

func isPlain(data any) bool {
	switch data := data.(type) {
	case nil, bool, int, float64, string:
	case []any:
		for _, item := range data {
			if !isPlain(item) {
				return false
			}
		}
	case map[string]any:
		for _, item := range data {
			if !isPlain(item) {
				return false
			}
		}
	default:
		return false
	}
	return true
}
