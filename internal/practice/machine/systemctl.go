package machine

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

const wantedUnits = adminUnits + "multi-user.target.wants/"

func (m *Machine) systemctl(p *shell.Process) error {
	o, err := p.Parse("p|property= no-block no-pager q|quiet")
	if err != nil {
		return err
	}
	if len(o.Operands) == 0 || (len(o.Operands) == 1) != (o.Operands[0] == "daemon-reload") {
		return shell.Refusef("a verb and its units are needed")
	}
	verb, names := o.Operands[0], o.Operands[1:]
	switch verb {
	case "show":
		return m.show(p, strings.Split(strings.Join(o.All("p"), ","), ","), names)
	case "is-active", "is-enabled":
		return m.answer(p, verb, names, o.Has("q"))
	case "cat":
		return m.catUnits(p, names)
	case "daemon-reload", "start", "stop", "restart", "enable", "disable", "mask", "unmask", "reset-failed":
	default:
		return shell.Refusef("unknown verb")
	}
	if !p.FS.Root {
		return p.Failf(1, "Failed to execute operation: Interactive authentication required.")
	}
	m.World.Changef(m.Name, "%s", p.CommandLine())
	if verb == "daemon-reload" {
		m.reloadUnits()
	}
	for _, name := range names {
		failed := m.act(p, verb, unitName(name), !o.Has("no-block"))
		if f, ok := errors.AsType[failure](failed); ok {
			err = p.Failf(f.status, "%s", f.text)
		} else if failed != nil {
			return failed
		}
	}
	return err
}

func (m *Machine) act(p *shell.Process, verb, name string, wait bool) error {
	switch verb {
	case "stop":
		return m.stop(p.Context, name)
	case "restart":
		_ = m.stop(p.Context, name) // start reports the same faults
		fallthrough
	case "start":
		return m.start(p.Context, name, wait)
	case "reset-failed":
		m.mu.Lock()
		defer m.mu.Unlock()
		if u := m.unit(name); u.active == "failed" {
			u.result = "success"
			u.enter("inactive", "dead")
		}
		return nil
	}
	defer m.reloadUnits()
	return m.relink(verb, name)
}

func (m *Machine) relink(verb, name string) error {
	d := m.readUnit(name)
	_, unlinked := m.Files.Readlink(wantedUnits + name)
	switch {
	case verb == "mask" && d.loadState != "masked":
		if m.Files.Symlink("/dev/null", adminUnits+name) != nil {
			return failure{1, "Failed to execute operation: Invalid argument"}
		}
	case verb == "unmask" && d.loadState == "masked":
		return m.Files.Remove(adminUnits+name, false)
	case verb == "disable" && unlinked == nil:
		return m.Files.Remove(wantedUnits+name, false)
	case (verb == "enable" || verb == "disable") && d.loadState == "not-found":
		return failure{1, "Failed to execute operation: No such file or directory"}
	case verb == "enable" && unlinked != nil:
		return m.Enable(name)
	}
	return nil
}

// Enable makes a unit start at boot.
func (m *Machine) Enable(name string) error {
	name = unitName(name)
	return errors.Join(m.Files.MkdirAll(wantedUnits), m.Files.Symlink("../"+name, wantedUnits+name))
}

func (m *Machine) answer(p *shell.Process, question string, names []string, quiet bool) error {
	var status error = shell.Exit(3)
	if question == "is-enabled" {
		status = shell.Exit(1)
	}
	for _, name := range names {
		unit := m.properties(name)
		state := unit["UnitFileState"]
		if question == "is-active" {
			state = unit["ActiveState"]
		}
		if state == "active" || state == "enabled" {
			status = nil
		}
		if !quiet {
			p.Linef("%s", state)
		}
	}
	return status
}

func (m *Machine) catUnits(p *shell.Process, names []string) error {
	for _, name := range names {
		files := m.readUnit(unitName(name)).paths
		if len(files) == 0 {
			return p.Failf(1, "No files found for %s.", unitName(name))
		}
		for _, file := range files {
			p.Linef("# %s\n%s", file, m.Files.Text(file))
		}
	}
	return nil
}

type properties map[string]string

const timestampLayout = "Mon 2006-01-02 15:04:05 MST"

func (m *Machine) properties(name string) properties {
	m.mu.Lock()
	defer m.mu.Unlock()
	u := m.unit(name)
	all := properties{
		"Id": u.name, "Description": u.description(), "LoadState": u.loadState, "UnitFileState": "disabled",
		"ActiveState": u.active, "SubState": u.sub, "Result": u.result,
		"MainPID": strconv.Itoa(u.mainPID), "ExecMainPID": strconv.Itoa(u.lastPID), "ExecMainStatus": strconv.Itoa(u.status),
		"ExecMainStartTimestamp": "", "ExecMainStartTimestampMonotonic": "0", "FragmentPath": "", "SourcePath": "",
		"Type": u.get("Type", "simple"), "Restart": u.get("Restart", "no"),
		"RestartUSec": fmt.Sprintf("%dms", m.restartDelay(u.definition).Milliseconds()),
	}
	if !u.started.IsZero() {
		all["ExecMainStartTimestamp"] = u.started.UTC().Format(timestampLayout)
		all["ExecMainStartTimestampMonotonic"] = fmt.Sprint(u.started.Sub(m.Booted).Microseconds())
	}
	if len(u.paths) > 0 {
		all["FragmentPath"], all["DropInPaths"] = u.paths[0], strings.Join(u.paths[1:], " ")
	}
	if argv := u.get("ExecStart", ""); argv != "" {
		all["ExecStart"] = fmt.Sprintf("{ path=%s ; argv[]=%s ; ignore_errors=no ; start_time=[%s] ; stop_time=[n/a] ; pid=%d ; code=(null) ; status=0/0 }",
			strings.Fields(argv)[0], argv, all["ExecMainStartTimestamp"], u.lastPID)
	}
	if _, err := m.Files.Readlink(wantedUnits + u.name); err == nil {
		all["UnitFileState"] = "enabled"
	}
	return all
}

// absentProperties are those that a unit may lack, or that systemd 219 lacks. It leaves them out in silence.
var absentProperties = []string{"", "ExecStart", "DropInPaths", "What", "NRestarts", "InvocationID"}

func (m *Machine) show(p *shell.Process, wanted, names []string) error {
	var units []properties
	for _, name := range names {
		if path.Ext(name) != ".swap" {
			units = append(units, m.properties(name))
			continue
		}
		for _, unit := range m.swapUnits() {
			if matches, _ := path.Match(name, unit["Id"]); matches || name == unit["Id"] {
				units = append(units, unit)
			}
		}
	}
	for i, unit := range units {
		if i > 0 {
			p.Linef("")
		}
		for _, name := range wanted {
			if _, known := unit[name]; !known && !slices.Contains(absentProperties, name) {
				return shell.Refusef("unknown property %s", name)
			}
		}
		// systemd has an order of its own, too.
		for _, name := range slices.Sorted(maps.Keys(unit)) {
			if wanted[0] == "" || slices.Contains(wanted, name) {
				p.Linef("%s=%s", name, unit[name])
			}
		}
	}
	return nil
}

func (m *Machine) journalctl(p *shell.Process, o shell.Options) error {
	count, err := strconv.ParseUint(o.Get("n", "999999"), 10, 31)
	if err != nil || len(o.All("u")) != 1 || o.Get("o", "") != "cat" || len(o.Operands) > 0 {
		return shell.Refusef("anything but the last lines of one unit with -o cat")
	}
	if !p.FS.Root {
		return p.Failf(1, "No journal files were opened due to insufficient permissions.")
	}
	since, err := parseSince(o.Get("since", "@0"))
	if err != nil {
		return p.Failf(1, "Failed to parse timestamp: %s", o.Get("since", ""))
	}
	m.mu.Lock()
	lines := slices.Clone(m.unit(o.Get("u", "")).journal.All())
	m.mu.Unlock()
	lines = slices.DeleteFunc(lines, func(line sim.Line) bool { return line.Time.Before(since) })
	for _, line := range lines[max(0, len(lines)-int(count)):] {
		p.Linef("%s", line.Text)
	}
	return nil
}

func parseSince(text string) (time.Time, error) {
	if epoch, ok := strings.CutPrefix(text, "@"); ok {
		seconds, err := strconv.ParseInt(epoch, 10, 64)
		return time.Unix(seconds, 0), err
	}
	return time.Parse(time.DateTime, text)
}
