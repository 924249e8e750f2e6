package machine

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

const (
	adminUnits  = "/etc/systemd/system/"
	vendorUnits = "/usr/lib/systemd/system/"

	// timeScale shrinks RestartSec, as the other delays here are shrunk.
	timeScale = 40
)

// definition is a unit's files as systemd last read them.
type definition struct {
	loadState string
	paths     []string // the unit file, then its drop-ins
	settings  map[string][]string
}

// list returns a setting that accumulates, and that an empty value resets.
func (d definition) list(name string) []string {
	values := d.settings[name]
	for i, value := range slices.Backward(values) {
		if value == "" {
			return values[i+1:]
		}
	}
	return values
}

func (d definition) get(name, fallback string) string { return last(d.settings[name], fallback) }

type unit struct {
	name    string
	journal sim.Lines

	// The rest is guarded by the machine's lock.
	definition
	active, sub, result string
	mainPID, lastPID    int
	status              int
	started             time.Time
	starts, failures    int
	cancel              context.CancelFunc // set while it is supervised
	changed             sim.Signal
}

func (u *unit) enter(active, sub string) {
	u.active, u.sub = active, sub
	u.changed.Raise()
}

func (u *unit) description() string { return u.get("Description", u.name) }

func (m *Machine) restartDelay(d definition) time.Duration {
	delay, err := shell.Seconds(d.get("RestartSec", ""))
	if err != nil {
		delay = time.Second
	}
	return m.World.Delay(delay / timeScale)
}

func unitName(name string) string {
	if ext := path.Ext(name); ext != ".service" && ext != ".swap" && ext != ".target" {
		return name + ".service"
	}
	return name
}

// unit returns a unit, loading it if need be. The caller holds the lock.
func (m *Machine) unit(name string) *unit {
	name = unitName(name)
	u := m.units[name]
	if u == nil {
		u = &unit{name: name, active: "inactive", sub: "dead", result: "success"}
		m.units[name] = u
	}
	if u.loadState == "" || u.loadState == "not-found" {
		u.definition = m.readUnit(name)
	}
	return u
}

func (m *Machine) masked(name string) bool {
	target, err := m.Files.Readlink(adminUnits + name)
	return err == nil && target == "/dev/null"
}

func (m *Machine) readUnit(name string) definition {
	d := definition{loadState: "loaded"}
	switch {
	case m.masked(name):
		return definition{loadState: "masked", paths: []string{"/dev/null"}}
	case m.Files.Exists(adminUnits + name):
		d.paths = []string{adminUnits + name}
	case m.Files.Exists(vendorUnits + name):
		d.paths = []string{vendorUnits + name}
	default:
		return definition{loadState: "not-found"}
	}
	dropIns := map[string]string{}
	for _, dir := range []string{vendorUnits + name + ".d/", adminUnits + name + ".d/"} {
		for _, file := range m.filesIn(dir, ".conf") {
			dropIns[path.Base(file)] = file
		}
	}
	for _, base := range slices.Sorted(maps.Keys(dropIns)) {
		d.paths = append(d.paths, dropIns[base])
	}
	var text strings.Builder
	for _, file := range d.paths {
		text.WriteString(m.Files.Text(file) + "\n")
	}
	d.settings = Settings(text.String())
	return d
}

func (m *Machine) reloadUnits() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, u := range m.units {
		u.definition = m.readUnit(name)
	}
}

// Active reports whether a service is up.
func (m *Machine) Active(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.unit(name).active == "active"
}

// Daemon returns the path and content of a unit for a service that does nothing but run.
func Daemon(name string) (file, content string) {
	return vendorUnits + unitName(name), "[Unit]\nDescription=" + name + "\n\n[Service]\nExecStart=/usr/bin/sleep 999999999\n"
}
