package remote

import (
	"cmp"
	"os"
	"regexp"
	"strconv"
	"strings"

	"nodelift/internal/remote/sshconfig"
)

var (
	shellSafe = regexp.MustCompile(`^[\pL\pN_.:][\pL\pN_.:@%+-]*$`)
	token     = regexp.MustCompile(`%.`)
	pathToken = regexp.MustCompile(`%.|\$\{\w+\}`)
)

// checkShellSafe refuses text that a shell or a program's option parser could act on. Quoting is no
// cure where the text is pasted into someone else's command: that may have quotes of its own, or hand
// the text to a second shell, as `ssh bastion nc %h %p` does.
func checkShellSafe(what, text string) error {
	if shellSafe.MatchString(text) {
		return nil
	}
	return configError("Correct it in the inventory, or reach the host with ProxyJump, which runs no command.",
		"The %s %q has characters that are not safe in a command of the SSH configuration.", what, text)
}

// token is the value of one of ssh_config's % tokens. One that it does not know stays as it is.
func (t *target) token(name string) string {
	switch name {
	case "%%":
		return "%"
	case "%h":
		return t.host
	case "%n":
		return t.alias
	case "%k":
		return cmp.Or(strings.ToLower(t.options.Get("hostkeyalias")), t.alias)
	case "%p":
		return strconv.Itoa(t.port)
	case "%r":
		return t.user
	case "%u":
		return sshconfig.LocalUser()
	case "%i":
		return strconv.Itoa(os.Getuid())
	case "%d":
		return sshconfig.ExpandHome("~")
	case "%l", "%L":
		host, _ := os.Hostname()
		if name == "%L" {
			host, _, _ = strings.Cut(host, ".")
		}
		return host
	}
	return name
}

func (t *target) expandPath(path string) string {
	return pathToken.ReplaceAllStringFunc(sshconfig.ExpandHome(path), func(name string) string {
		if name[0] == '%' {
			return t.token(name)
		}
		if value, ok := os.LookupEnv(name[2 : len(name)-1]); ok {
			return value
		}
		return name
	})
}

func (t *target) expandPaths(paths []string) []string {
	var expanded []string
	for _, path := range paths {
		if !strings.EqualFold(path, "none") {
			expanded = append(expanded, t.expandPath(path))
		}
	}
	return expanded
}

func (t *target) expandCommand(command string) (expanded string, err error) {
	expanded = token.ReplaceAllStringFunc(command, func(name string) string {
		if what := map[string]string{"%h": "address", "%n": "host name", "%k": "host name", "%r": "user"}[name]; what != "" && err == nil {
			err = checkShellSafe(what, t.token(name))
		}
		return t.token(name)
	})
	return expanded, err
}

func (t *target) pathsOr(keyword string, defaults ...string) []string {
	if t.options[keyword] != nil {
		return t.expandPaths(t.options[keyword])
	}
	return t.expandPaths(defaults)
}
