package jinja

import (
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// itemAt is first and last, for which an empty list is undefined.
func (r *rendering) itemAt(index int) exec.FilterFunction {
	return func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
		all := items(in)
		if len(all) == 0 {
			return r.fail(errNoMember)
		}
		return all[(len(all)+index)%len(all)]
	}
}

// extract serves the idiom groups.x | map('extract', hostvars, 'ansible_host').
func (r *rendering) extract(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
	if in.IsError() {
		return in
	}
	keys := []*exec.Value{in}
	if more := argument(args, 1); more.IsList() {
		keys = append(keys, items(more)...)
	} else if !more.IsNil() {
		keys = append(keys, more)
	}
	return r.descend(args.First(), keys)
}

func (r *rendering) descend(value *exec.Value, keys []*exec.Value) *exec.Value {
	for _, key := range keys {
		item, found := value.GetItem(key.Interface())
		if !found {
			return r.fail(errNoMember)
		}
		if value = item; value.IsError() {
			break
		}
	}
	return value
}

func items(list *exec.Value) (values exec.ValuesList) {
	list.Iterate(func(_, _ int, item, _ *exec.Value) bool {
		values = append(values, exec.ToValue(item.Interface()))
		return true
	}, func() {})
	return values
}

// attribute follows a path such as "a.0.b". gonja would take what is missing for none.
func (r *rendering) attribute(item, path *exec.Value) *exec.Value {
	var keys []*exec.Value
	for part := range strings.SplitSeq(path.String(), ".") {
		if index, err := strconv.Atoi(part); err == nil {
			keys = append(keys, exec.AsValue(index))
		} else {
			keys = append(keys, exec.AsValue(part))
		}
	}
	return r.descend(item, keys)
}

// mapAttribute is map, but an item that lacks the attribute is a failure and is not left out.
func (r *rendering) mapAttribute(otherwise exec.FilterFunction) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		if len(args.Args) > 0 || args.KwArgs["attribute"] == nil {
			return otherwise(e, in, args)
		}
		values := []any{}
		for _, item := range items(in) {
			value := r.attribute(item, args.KwArgs["attribute"])
			if fallback := args.KwArgs["default"]; fallback != nil && r.isUndefined(value) {
				value = fallback
			}
			values = append(values, value.Interface())
		}
		return exec.AsValue(values)
	}
}

// selection is select and its kin. gonja's take a test that fails, or that does not exist, for one that is false.
func (r *rendering) selection(byAttribute, keep bool) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		kept := []any{}
		for _, item := range items(in) {
			verdict, test := item, args.Args
			if byAttribute {
				verdict, test = r.attribute(item, test[0]), test[1:]
			}
			if len(test) > 0 {
				verdict = e.ExecuteTestByName(test[0].String(), verdict, &exec.VarArgs{Args: test[1:], KwArgs: args.KwArgs})
			}
			if verdict.IsError() {
				return verdict
			}
			if verdict.IsTrue() == keep {
				kept = append(kept, item.Interface())
			}
		}
		return exec.AsValue(kept)
	}
}
