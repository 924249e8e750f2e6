package machine

import (
	"fmt"
	"regexp"
	"strings"

	"nodelift/internal/practice/shell"
)

var rpmTag = regexp.MustCompile(`%\{([^}]*)\}`)

func (m *Machine) rpm(p *shell.Process, o shell.Options) error {
	if !o.Has("q") {
		return shell.Refusef("anything but a query")
	}
	format := o.Get("qf", o.Get("queryformat", `%{NAME}-%{VERSION}-%{RELEASE}.%{ARCH}\n`))
	format = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(format)
	specs := o.Operands
	if o.Has("a") && len(specs) == 0 {
		specs = []string{"*"}
	}
	installed, missing := m.installed().sorted(), 0
	var out strings.Builder
	for _, spec := range specs {
		found := o.Has("a")
		for _, k := range installed {
			// Only -a takes globs.
			if k.matches(spec) && (o.Has("a") || !strings.ContainsAny(spec, "*?[")) {
				text, err := k.format(format)
				if err != nil {
					return err
				}
				out.WriteString(text)
				found = true
			}
		}
		if !found {
			fmt.Fprintf(&out, "package %s is not installed\n", spec)
			missing++
		}
	}
	if !o.Has("quiet") {
		fmt.Fprint(p.Stdout, out.String())
	}
	if missing > 0 {
		return shell.Exit(min(missing, 255))
	}
	return nil
}

// format takes tags in any case, as rpm does.
func (k Package) format(format string) (string, error) {
	return shell.FillIn(rpmTag.ReplaceAllStringFunc(format, strings.ToUpper), rpmTag, map[string]any{
		"NAME": k.Name, "VERSION": k.Version, "RELEASE": k.Release, "ARCH": arch, "EPOCH": "(none)", "INSTALLTIME": k.installed,
	})
}
