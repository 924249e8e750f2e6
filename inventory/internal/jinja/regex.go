package jinja

import (
	"regexp"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// compilePattern applies the flags among the keyword arguments.
func compilePattern(pattern string, args *exec.VarArgs) (*regexp.Regexp, error) {
	for name, on := range args.KwArgs {
		flag := map[string]string{"ignorecase": "(?i)", "multiline": "(?m)"}[name]
		if flag == "" {
			return nil, errOperands
		}
		if on.IsTrue() {
			pattern = flag + pattern
		}
	}
	return regexp.Compile(pattern)
}

var groupReference = regexp.MustCompile(`\\(\d+)|\\g<(\w+)>`)

// expansion turns Python's replacement text into a template of package regexp.
func expansion(replacement *exec.Value) string {
	parts := strings.Split(strings.ReplaceAll(replacement.String(), "$", "$$"), `\\`)
	for i, part := range parts {
		parts[i] = groupReference.ReplaceAllString(part, "$${$1$2}")
	}
	return strings.Join(parts, `\`)
}

func regexReplace(in *exec.Value, args *exec.VarArgs) (any, error) {
	pattern, err := compilePattern(args.First().String(), args)
	if err != nil || len(args.Args) > 2 {
		return nil, errOperands
	}
	return pattern.ReplaceAllString(in.String(), expansion(argument(args, 1))), nil
}

func regexSearch(in *exec.Value, args *exec.VarArgs) (any, error) {
	pattern, err := compilePattern(args.First().String(), args)
	if err != nil {
		return nil, err
	}
	match := pattern.FindStringSubmatchIndex(in.String())
	if match == nil {
		return nil, nil
	}
	if len(args.Args) == 1 {
		return in.String()[match[0]:match[1]], nil
	}
	var groups []any
	for _, group := range args.Args[1:] {
		groups = append(groups, string(pattern.ExpandString(nil, expansion(group), in.String(), match)))
	}
	return groups, nil
}
