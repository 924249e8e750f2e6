package jinja

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/nikolalohinski/gonja/v2/exec"

	"nodelift/inventory/internal/home"
	"nodelift/inventory/internal/yaml11"
)

type dataFilter func(in *exec.Value, args *exec.VarArgs) (any, error)

// ansibleFilters are the filters that Ansible adds to Jinja and inventories use.
var ansibleFilters = map[string]dataFilter{
	"bool": func(in *exec.Value, _ *exec.VarArgs) (any, error) {
		return slices.Contains([]string{"yes", "on", "1", "true"}, strings.ToLower(in.String())), nil
	},
	"basename": textFilter(func(path string) string { return path[strings.LastIndex(path, "/")+1:] }),
	"dirname": textFilter(func(path string) string {
		last := strings.LastIndex(path, "/")
		if last == 0 {
			return "/"
		}
		return path[:max(last, 0)]
	}),
	"expanduser": textFilter(home.Expand),
	"quote":      textFilter(shellescape.Quote),
	"b64encode":  textFilter(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"b64decode": func(in *exec.Value, _ *exec.VarArgs) (any, error) {
		decoded, err := base64.StdEncoding.DecodeString(in.String())
		return string(decoded), err
	},
	"split": func(in *exec.Value, args *exec.VarArgs) (any, error) {
		switch len(args.Args) {
		case 0:
			return strings.Fields(in.String()), nil
		case 1:
			return strings.Split(in.String(), args.First().String()), nil
		}
		return strings.SplitN(in.String(), args.First().String(), args.Args[1].Integer()+1), nil
	},
	"format":        format,
	"to_json":       toJSON,
	"from_json":     fromDocument,
	"from_yaml":     fromDocument,
	"regex_replace": regexReplace,
	"regex_search":  regexSearch,
	"union":         setFilter(func(bool, bool) bool { return true }),
	"intersect":     setFilter(func(inLeft, inRight bool) bool { return inLeft && inRight }),
	"difference":    setFilter(func(_, inRight bool) bool { return !inRight }),
	numberFilter: func(in *exec.Value, _ *exec.VarArgs) (any, error) {
		if !in.IsNumber() {
			return nil, errOperands
		}
		return in, nil
	},
}

func textFilter(change func(string) string) dataFilter {
	return func(in *exec.Value, _ *exec.VarArgs) (any, error) { return change(in.String()), nil }
}

func setFilter(keep func(inLeft, inRight bool) bool) dataFilter {
	return func(in *exec.Value, args *exec.VarArgs) (any, error) {
		left := items(in)
		all := slices.Concat(left, items(args.First()))
		inLeft, inRight, done := map[string]bool{}, map[string]bool{}, map[string]bool{}
		for i, item := range all {
			if i < len(left) {
				inLeft[item.String()] = true
			} else {
				inRight[item.String()] = true
			}
		}
		kept := []any{}
		for _, item := range all {
			if key := item.String(); !done[key] && keep(inLeft[key], inRight[key]) {
				done[key] = true
				kept = append(kept, item.Interface())
			}
		}
		return kept, nil
	}
}

// format covers the verbs that Python and Go share, such as %s and %02d.
func format(in *exec.Value, args *exec.VarArgs) (any, error) {
	values := make([]any, len(args.Args))
	for i, arg := range args.Args {
		if values[i] = arg.Interface(); !arg.IsNumber() {
			values[i] = arg.String()
		}
	}
	text := fmt.Sprintf(strings.NewReplacer("%%", "%%", "%s", "%v").Replace(in.String()), values...)
	if strings.Contains(text, "%!") {
		return nil, errOperands
	}
	return text, nil
}

// toJSON spaces its output as Python does.
func toJSON(in *exec.Value, _ *exec.VarArgs) (any, error) {
	data, err := plain(in)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	err = encoder.Encode(data)
	return strings.NewReplacer(",\n", ", ", "\n", "", "\t", "").Replace(out.String()), err
}

func fromDocument(in *exec.Value, _ *exec.VarArgs) (any, error) {
	document, err := yaml11.Parse(in.String())
	return document.Data(), err
}

func compileArgument(args *exec.VarArgs) (*regexp.Regexp, error) {
	pattern := args.First().String()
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

func regexReplace(in *exec.Value, args *exec.VarArgs) (any, error) {
	pattern, err := compileArgument(args)
	if err != nil {
		return nil, err
	}
	replacement := strings.ReplaceAll(argument(args, 1).String(), "$", "$$")
	return pattern.ReplaceAllString(in.String(), groupReference.ReplaceAllString(replacement, "$${$1$2}")), nil
}

func regexSearch(in *exec.Value, args *exec.VarArgs) (any, error) {
	pattern, err := compileArgument(args)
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
		groups = append(groups, string(pattern.ExpandString(nil, groupReference.ReplaceAllString(group.String(), "$${$1$2}"), in.String(), match)))
	}
	return groups, nil
}
