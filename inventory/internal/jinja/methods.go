package jinja

import (
	"slices"
	"strings"
	"unicode"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
)

// textMethods are Python's. gonja's own count, find, replace and splits give other answers.
func textMethods() map[string]exec.Method[string] {
	methods := pick(builtins.Methods.Str.Get,
		"capitalize endswith isdigit join lower partition removeprefix removesuffix rpartition splitlines startswith title upper")
	add := func(name string, least, most int, method func(text string, args *exec.VarArgs) any) {
		methods[name] = func(text string, _ *exec.Value, args *exec.VarArgs) (any, error) {
			if len(args.Args) < least || len(args.Args) > most || len(args.KwArgs) > 0 {
				return nil, errOperands
			}
			return method(text, args), nil
		}
	}
	add("count", 1, 1, func(text string, args *exec.VarArgs) any { return strings.Count(text, args.First().String()) })
	add("find", 1, 1, func(text string, args *exec.VarArgs) any { return strings.Index(text, args.First().String()) })
	add("replace", 2, 3, func(text string, args *exec.VarArgs) any {
		return strings.Replace(text, args.First().String(), args.Args[1].String(), limit(args, 2))
	})
	add("split", 0, 2, func(text string, args *exec.VarArgs) any { return split(text, args) })
	add("rsplit", 0, 2, func(text string, args *exec.VarArgs) any { return rsplit(text, args) })
	for name, trim := range map[string]func(string, func(rune) bool) string{"strip": strings.TrimFunc, "lstrip": strings.TrimLeftFunc, "rstrip": strings.TrimRightFunc} {
		add(name, 0, 1, func(text string, args *exec.VarArgs) any {
			if argument(args, 0).IsNil() {
				return trim(text, unicode.IsSpace)
			}
			return trim(text, func(r rune) bool { return strings.ContainsRune(args.First().String(), r) })
		})
	}
	return methods
}

// limit is an optional argument that bounds a number of replacements or splits. A negative one is none.
func limit(args *exec.VarArgs, i int) int {
	if i < len(args.Args) {
		return args.Args[i].Integer()
	}
	return -1
}

func split(text string, args *exec.VarArgs) []string {
	if len(args.Args) == 0 {
		return strings.Fields(text)
	}
	if !args.First().IsString() || args.First().String() == "" {
		panic("the separator is no text") // Render turns this into an error
	}
	if most := limit(args, 1); most >= 0 {
		return strings.SplitN(text, args.First().String(), most+1)
	}
	return strings.Split(text, args.First().String())
}

func rsplit(text string, args *exec.VarArgs) []string {
	parts := split(text, &exec.VarArgs{Args: args.Args[:min(1, len(args.Args))]})
	if most := limit(args, 1); most >= 0 && most < len(parts) {
		joined := len(parts) - most
		return slices.Insert(parts[joined:], 0, strings.Join(parts[:joined], args.First().String()))
	}
	return parts
}
