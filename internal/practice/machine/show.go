package machine

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"nodelift/internal/practice/shell"
)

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
		"Environment": strings.Join(u.list("Environment"), " "),
		"Type":        u.get("Type", "simple"), "Restart": u.get("Restart", "no"),
		"RestartUSec": fmt.Sprintf("%dms", m.restartDelay(u.definition).Milliseconds()),
	}
	if !u.started.IsZero() {
		all["ExecMainStartTimestamp"] = u.started.UTC().Format(timestampLayout)
		all["ExecMainStartTimestampMonotonic"] = fmt.Sprint(u.started.Sub(m.Booted()).Microseconds())
	}
	if len(u.paths) > 0 {
		all["FragmentPath"], all["DropInPaths"] = u.paths[0], strings.Join(u.paths[1:], " ")
	}
	if argv := u.get("ExecStart", ""); argv != "" {
		all["ExecStart"] = fmt.Sprintf("{ path=%s ; argv[]=%s ; ignore_errors=no ; start_time=[%s] ; stop_time=[n/a] ; pid=%d ; code=(null) ; status=0/0 }",
			strings.Fields(argv)[0], argv, all["ExecMainStartTimestamp"], u.lastPID)
	}
	if slices.Contains(m.enabledUnits(), u.name) {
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
