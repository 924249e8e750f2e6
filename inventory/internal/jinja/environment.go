package jinja

import (
	"errors"
	"os"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// environment offers only what is listed: nothing that includes, recurses, pads or mutates.
func (r *rendering) environment() *exec.Environment {
	statements := pick(builtins.ControlStructures.Get, "if set raw")
	statements["for"] = parseLoop
	return &exec.Environment{
		Context:           exec.NewContext(map[string]any{"none": nil, "lookup": r.lookup, "range": r.numberRange}),
		ControlStructures: exec.NewControlStructureSet(statements),
		Filters:           exec.NewFilterSet(r.filters()),
		Tests:             exec.NewTestSet(r.tests()),
		Methods: exec.Methods{
			Str:   exec.NewMethodSet(textMethods()),
			Dict:  exec.NewMethodSet(pick(builtins.Methods.Dict.Get, "get items keys values")),
			List:  exec.NewMethodSet[[]any](nil),
			Bool:  exec.NewMethodSet[bool](nil),
			Int:   exec.NewMethodSet[int](nil),
			Float: exec.NewMethodSet[float64](nil),
		},
	}
}

func pick[T any](get func(string) (T, bool), names string) map[string]T {
	picked := map[string]T{}
	for name := range strings.FieldsSeq(names) {
		picked[name], _ = get(name)
	}
	return picked
}

func parseLoop(body, header *parser.Parser) (nodes.ControlStructure, error) {
	parse, _ := builtins.ControlStructures.Get("for")
	statement, err := parse(body, header)
	if loop, ok := statement.(*structures.ForControlStructure); ok && err == nil {
		charge := &nodes.FilterCall{Token: &tokens.Token{}, Name: loopFilter}
		loop.ObjectEvaluator = &nodes.FilteredExpression{Expression: loop.ObjectEvaluator, Filters: []*nodes.FilterCall{charge}}
	}
	return statement, err
}

func (r *rendering) tests() map[string]exec.TestFunction {
	tests := map[string]exec.TestFunction{}
	for name, test := range pick(builtins.Tests.Get,
		"boolean divisibleby eq equalto == even false float ge >= gt > in integer iterable le <= lower lt < "+
			"mapping ne != none number odd sequence string true upper") {
		tests[name] = r.strictTest(test)
	}
	matcher := func(anchor string) exec.TestFunction {
		return r.strictTest(func(_ *exec.Context, in *exec.Value, args *exec.VarArgs) (bool, error) {
			if len(args.Args) != 1 {
				return false, errOperands
			}
			pattern, err := compilePattern(anchor+"(?:"+args.First().String()+")", args)
			return err == nil && pattern.MatchString(in.String()), err
		})
	}
	tests["match"], tests["search"] = matcher("^"), matcher("")
	definedness := func(want bool) exec.TestFunction {
		return func(_ *exec.Context, in *exec.Value, _ *exec.VarArgs) (bool, error) {
			if in.IsError() && !r.isUndefined(in) {
				return false, in
			}
			return in.IsError() != want, nil
		}
	}
	tests["defined"], tests["undefined"] = definedness(true), definedness(false)
	return tests
}

// strictTest makes a test fail on an undefined operand, where gonja's would answer.
func (r *rendering) strictTest(test exec.TestFunction) exec.TestFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) (bool, error) {
		if in.IsError() {
			return false, in
		}
		for i, arg := range args.Args {
			args.Args[i] = namesIfScope(arg)
		}
		if withContext, ok := test.(func(*exec.Context, *exec.Value, *exec.VarArgs) (bool, error)); ok {
			return withContext(e.Environment.Context, in, args)
		}
		return test.(func(*exec.Evaluator, *exec.Value, *exec.VarArgs) (bool, error))(e, in, args)
	}
}

func (r *rendering) lookup(args *exec.VarArgs) *exec.Value {
	if len(args.Args) != 2 || strings.TrimPrefix(args.First().String(), "ansible.builtin.") != "env" {
		return r.fail(errors.New("of Ansible's lookups only lookup('env', NAME) is supported; pass the value with -e"))
	}
	if value, ok := os.LookupEnv(args.Args[1].String()); ok {
		return exec.AsValue(value)
	}
	return args.GetKeywordArgument("default", "")
}

func (r *rendering) numberRange(args *exec.VarArgs) *exec.Value {
	start, stop, step := 0, args.First().Integer(), 1
	if len(args.Args) > 1 {
		start, stop = stop, args.Args[1].Integer()
	}
	if len(args.Args) > 2 {
		step = args.Args[2].Integer()
	}
	numbers := []any{}
	for i := start; step >= 0 && i < stop || step < 0 && i > stop; i += step {
		if r.budget.spent++; r.budget.spent > maxWork {
			return r.fail(errTooLong)
		}
		numbers = append(numbers, i)
	}
	return exec.AsValue(numbers)
}

// argument returns a positional argument, or none.
func argument(args *exec.VarArgs, i int) *exec.Value {
	if i < len(args.Args) {
		return args.Args[i]
	}
	return exec.AsValue(nil)
}
