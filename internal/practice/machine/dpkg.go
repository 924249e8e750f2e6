package machine

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodelift/internal/practice/shell"
)

// holdsFile has a line for each package that is held.
const holdsFile = "/var/lib/dpkg/holds"

func (m *Machine) holds() []string { return strings.Fields(m.Files.Text(holdsFile)) }

// Hold keeps apt from changing a package, or lets it again.
func (m *Machine) Hold(name string, held bool) error {
	holds := slices.DeleteFunc(m.holds(), func(other string) bool { return other == name })
	if held {
		holds = append(holds, name)
	}
	slices.Sort(holds)
	return m.Files.Put(holdsFile, strings.Join(append(holds, ""), "\n"), 0o644)
}

func (m *Machine) aptMark(p *shell.Process, o shell.Options) (err error) {
	verb := o.Operands[0]
	switch {
	case verb == "showhold" && len(o.Operands) == 1:
		_, err = io.WriteString(p.Stdout, m.Files.Text(holdsFile))
		return err
	case verb != "hold" && verb != "unhold":
		return shell.Refusef("anything but hold, unhold and showhold")
	case !p.FS.Root:
		return p.Failf(aptFailure, "E: Executing dpkg failed. Are you root?")
	}
	m.World.Changef(m.Name, "%s", p.CommandLine())
	for _, name := range o.Operands[1:] {
		if m.Installed(name) == "" {
			return p.Failf(aptFailure, "E: Unable to locate package %s", name)
		}
		err = errors.Join(err, m.Hold(name, verb == "hold"))
	}
	return err
}

func (m *Machine) selection(name string) string {
	if slices.Contains(m.holds(), name) {
		return "hold"
	}
	return "install"
}

func (m *Machine) dpkg(p *shell.Process, o shell.Options) error {
	switch {
	case len(o.Operands) > 0 || o.Has("get-selections") == o.Has("set-selections"):
		return shell.Refusef("anything but getting or setting all selections")
	case o.Has("get-selections"):
		for _, k := range m.installed().sorted() {
			p.Linef("%s\t\t\t\t\t%s", k.Name, m.selection(k.Name))
		}
		return nil
	case !p.FS.Root:
		return p.Failf(2, "dpkg: error: requested operation requires superuser privilege")
	case p.Stdin == nil:
		return nil
	}
	selections, err := io.ReadAll(p.Stdin)
	for line := range strings.Lines(string(selections)) {
		fields := strings.Fields(line)
		if len(fields) != 2 || fields[1] != "hold" && fields[1] != "install" {
			return shell.Refusef("the selection %q", line)
		}
		err = errors.Join(err, m.Hold(fields[0], fields[1] == "hold"))
	}
	return err
}

var dpkgField = regexp.MustCompile(`\$\{([^}]*)\}`)

func (m *Machine) dpkgQuery(p *shell.Process, o shell.Options) (status error) {
	if !o.Has("W") {
		return shell.Refusef("anything but -W")
	}
	format := strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(o.Get("f", `${Package}\t${Version}\n`))
	installed := m.installed()
	for _, name := range slices.Sorted(slices.Values(o.Operands)) {
		k, present := installed[name]
		if !present {
			status = p.Failf(1, "dpkg-query: no packages found matching %s", name)
			continue
		}
		var conffiles []string
		for _, file := range slices.Sorted(maps.Keys(k.Config)) {
			conffiles = append(conffiles, fmt.Sprintf(" %s %x", file, md5.Sum([]byte(k.Config[file]))))
		}
		text, err := shell.FillIn(format, dpkgField, map[string]any{
			"Package": k.Name, "Version": k.edition(), "Conffiles": strings.Join(conffiles, "\n"),
			"db:Status-Status": "installed", "db:Status-Want": m.selection(name), "Status": m.selection(name) + " ok installed",
		})
		if err != nil {
			return err
		}
		fmt.Fprint(p.Stdout, text)
	}
	return status
}

// lslocks knows only the package manager's lock.
func (m *Machine) lslocks(p *shell.Process, o shell.Options) error {
	if o.Get("o", "") != "PID,COMMAND,PATH" || !o.Has("n") || !o.Has("r") {
		return shell.Refusef("anything but raw rows of PID,COMMAND,PATH")
	}
	if m.packageLock.TryLock() {
		m.packageLock.Unlock()
	} else if m.Files.Exists(aptSources) {
		p.Linef("%d apt-get /var/lib/dpkg/lock-frontend", m.lastPID.Load()+1)
	}
	return nil
}
