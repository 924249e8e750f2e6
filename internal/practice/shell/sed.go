package shell

import (
	"regexp"
	"strings"
)

// substitution is sed's s command, the only one that is simulated.
type substitution struct {
	pattern       *regexp.Regexp
	template      string
	global, print bool
}

var sed = WithOptions("n|quiet E|regexp-extended r i|in-place e|expression=", 0, func(p *Process, o Options) error {
	scripts, names := o.All("e"), o.Operands
	if len(scripts) == 0 && len(names) > 0 {
		scripts, names = names[:1], names[1:]
	}
	var commands []substitution
	for _, script := range scripts {
		parsed, err := parseSed(script, o.Has("E") || o.Has("r"))
		if err != nil {
			return err
		}
		commands = append(commands, parsed...)
	}
	return p.eachInput(names, func(name string, data []byte) error {
		edited := applySed(commands, string(data), o.Has("n"))
		if o.Has("i") {
			return p.FS.WriteFile(name, edited, 0o644)
		}
		return p.write([]byte(edited))
	})
})

func applySed(commands []substitution, text string, quiet bool) string {
	var out strings.Builder
	for whole := range strings.Lines(text) {
		line := strings.TrimSuffix(whole, "\n")
		end := whole[len(line):]
		for _, c := range commands {
			match := c.pattern.FindStringSubmatchIndex(line)
			switch {
			case match == nil:
				continue
			case c.global:
				line = c.pattern.ReplaceAllString(line, c.template)
			default:
				line = line[:match[0]] + string(c.pattern.ExpandString(nil, c.template, line, match)) + line[match[1]:]
			}
			if c.print {
				out.WriteString(line + end)
			}
		}
		if !quiet {
			out.WriteString(line + end)
		}
	}
	return out.String()
}

func parseSed(script string, extended bool) (commands []substitution, err error) {
	for script = strings.TrimSpace(script); script != ""; script = strings.TrimLeft(script, "; \t\n") {
		if len(script) < 2 || script[0] != 's' {
			return nil, Refusef("any command but s")
		}
		delimiter := script[1:2]
		part := `((?:\\.|[^\\` + regexp.QuoteMeta(delimiter) + `])*)` + regexp.QuoteMeta(delimiter)
		syntax, err := regexp.Compile(`^` + part + part + `([gp]*)(?:[;\s]|$)`)
		if err != nil {
			return nil, Refusef("the delimiter %q", delimiter)
		}
		match := syntax.FindStringSubmatch(script[2:])
		if match == nil {
			return nil, Refusef("the command %q", script)
		}
		pattern := match[1]
		if !extended {
			pattern = basicToExtended.Replace(pattern)
		}
		c := substitution{template: sedTemplate(match[2]), global: strings.Contains(match[3], "g"), print: strings.Contains(match[3], "p")}
		if c.pattern, err = regexp.Compile(pattern); err != nil {
			return nil, Refusef("%v", err)
		}
		c.pattern.Longest()
		commands, script = append(commands, c), script[2+len(match[0]):]
	}
	return commands, nil
}

var sedSpecial = regexp.MustCompile(`\\.|[&$]`)

// sedTemplate turns a replacement into a template of package regexp.
func sedTemplate(replacement string) string {
	return sedSpecial.ReplaceAllStringFunc(replacement, func(special string) string {
		switch last := special[len(special)-1:]; {
		case special == "&":
			return "${0}"
		case last == "$":
			return "$$"
		case last == "n":
			return "\n"
		case "0" <= last && last <= "9":
			return "${" + last + "}"
		default:
			return last
		}
	})
}
