package jinja

import (
	"fmt"

	"github.com/nikolalohinski/gonja/v2/exec"
)

func (r *rendering) fetch(scope Scope, name string) *exec.Value {
	data, err := scope.Get(name)
	if err != nil {
		return r.fail(err)
	}
	if inner, ok := data.(Scope); ok {
		return exec.AsValue(scopeValue{r, inner})
	}
	return exec.AsValue(data)
}

// scopeValue shows a Scope to gonja.
type scopeValue struct {
	r     *rendering
	scope Scope
}

func (s scopeValue) GetItem(key any) (*exec.Value, bool) {
	return s.r.fetch(s.scope, fmt.Sprint(key)), true
}

func (s scopeValue) GetAttribute(name string) (*exec.Value, bool) {
	if name != "get" {
		return s.GetItem(name)
	}
	return exec.AsValue(func(args *exec.VarArgs) *exec.Value {
		value := s.r.fetch(s.scope, args.First().String())
		if s.r.isUndefined(value) {
			return argument(args, 1)
		}
		return value
	}), true
}

// String is called when a template uses a whole Scope as text. Render turns the panic into an error.
func (s scopeValue) String() string { panic("a scope is not text") }

// namesIfScope lets a Scope be looped over and searched, as a dict's keys are.
func namesIfScope(value *exec.Value) *exec.Value {
	if s, ok := value.Interface().(scopeValue); ok {
		return exec.AsValue(s.scope.Names())
	}
	return value
}
