package jinja

import (
	"cmp"
	"maps"
	"net/url"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
)

func (r *rendering) filters() map[string]exec.FilterFunction {
	filters := pick(builtins.Filters.Get,
		"abs capitalize count dictsort float int join length list lower map max min replace reverse round sort string sum title trim unique upper urlencode")
	filters["int"], filters["float"] = takingBooleans(filters["int"]), takingBooleans(filters["float"])
	filters["dictsort"], filters["urlencode"] = takingLiterals(filters["dictsort"]), urlEncode(filters["urlencode"])
	filters["map"] = r.mapAttribute(filters["map"])
	filters["select"], filters["selectattr"] = r.selection(false, true), r.selection(true, true)
	filters["reject"], filters["rejectattr"] = r.selection(false, false), r.selection(true, false)
	for name, apply := range ansibleFilters {
		filters[name] = func(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
			result, err := apply(in, args)
			if err != nil {
				return r.fail(errOperands)
			}
			return exec.ToValue(result)
		}
	}
	filters[loopFilter] = unchanged
	filters["first"], filters["last"] = r.itemAt(0), r.itemAt(-1)
	for name, apply := range filters {
		filters[name] = r.strictFilter(apply)
	}
	filters["default"], filters["d"] = r.fallback, r.fallback
	filters["ternary"], filters["extract"] = ternary, r.extract
	for name, apply := range maps.Clone(filters) {
		filters[holdPrefix+name] = hold(apply)
	}
	filters["mandatory"] = unchanged
	filters[holdPrefix+"mandatory"] = unchanged
	filters[checkFilter] = func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return r.check(in) }
	filters[printFilter] = func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
		r.printed = r.check(in)
		return r.printed
	}
	filters[chooseFilter] = func(_ *exec.Evaluator, sides *exec.Value, args *exec.VarArgs) *exec.Value {
		if args.First().IsTrue() {
			return undefer(sides, 0)
		}
		return undefer(sides, 1)
	}
	return filters
}

func unchanged(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return in }

// strictFilter keeps failures from passing through a filter as data.
func (r *rendering) strictFilter(apply exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		if in = r.check(namesIfScope(in)); in.IsError() {
			return in
		}
		return r.check(apply(e, in, args))
	}
}

// takingBooleans makes true count as 1, where gonja falls back on 0.
func takingBooleans(convert exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		if in.IsBool() && in.IsTrue() {
			in = exec.AsValue(1)
		}
		return convert(e, in, args)
	}
}

// takingLiterals lets a filter see the pairs of a dict that the template itself wrote.
func takingLiterals(apply exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		return apply(e, exec.AsValue(in.ToGoSimpleType(false)), args)
	}
}

// urlEncode escapes the @ and : of a text, which gonja leaves, so that a password can stand in a URL.
func urlEncode(pairs exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		if !in.IsString() {
			return pairs(e, in, args)
		}
		return exec.AsValue(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(in.String())))
	}
}

// held carries a filter's result to the default after it; gonja would stop at a failure.
type held struct{ value *exec.Value }

func hold(apply exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		return exec.AsValue(held{apply(e, in, args)})
	}
}

func release(in *exec.Value) *exec.Value {
	if h, ok := in.Interface().(held); ok {
		return h.value
	}
	return in
}

// undefer takes an expression out of the list that deferred put it in.
func undefer(list *exec.Value, i int) *exec.Value {
	if items, ok := list.Interface().(exec.ValuesList); ok && i < len(items) {
		return items[i]
	}
	return list // map('default', x) passes its argument as it is
}

func (r *rendering) fallback(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
	in = release(in)
	alsoIfFalse := cmp.Or(args.KwArgs["boolean"], argument(args, 1))
	if !r.isUndefined(in) && (in.IsError() || in.IsTrue() || !undefer(alsoIfFalse, 0).IsTrue()) {
		return in
	}
	if len(args.Args) == 0 {
		return exec.AsValue("")
	}
	return undefer(args.First(), 0)
}

func ternary(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
	switch {
	case in.IsError():
		return in
	case in.IsTrue():
		return undefer(argument(args, 0), 0)
	case in.IsNil() && len(args.Args) > 2:
		return undefer(args.Args[2], 0)
	}
	return undefer(argument(args, 1), 0)
}
