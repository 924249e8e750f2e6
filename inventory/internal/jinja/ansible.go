package jinja

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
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
		dir := path[:strings.LastIndex(path, "/")+1]
		return cmp.Or(strings.TrimRight(dir, "/"), dir)
	}),
	"expanduser": textFilter(home.Expand),
	"quote":      textFilter(shellescape.Quote),
	"b64encode":  textFilter(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"b64decode": func(in *exec.Value, _ *exec.VarArgs) (any, error) {
		decoded, err := base64.StdEncoding.DecodeString(in.String())
		return string(decoded), err
	},
	"split":         func(in *exec.Value, args *exec.VarArgs) (any, error) { return split(in.String(), args), nil },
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
