package machine

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

const jobDelay = 80 * time.Millisecond

func (m *Machine) systemctl(p *shell.Process) error {
	o, err := p.Parse("p|property= no-block no-pager q|quiet now")
	if err != nil {
		return err
	}
	if len(o.Operands) == 0 || (len(o.Operands) == 1) != (o.Operands[0] == "daemon-reload" || o.Operands[0] == "reboot") {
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
	case "daemon-reload", "reboot", "start", "stop", "restart", "enable", "disable", "mask", "unmask", "reset-failed":
	default:
		return shell.Refusef("unknown verb")
	}
	if !p.FS.Root {
		return p.Failf(1, "Failed to execute operation: Interactive authentication required.")
	}
	m.World.Changef(m.Name, "%s", p.CommandLine())
	switch verb {
	case "daemon-reload":
		m.reloadUnits()
	case "reboot":
		m.Reboot()
	}
	for _, name := range names {
		failed := m.act(p, verb, unitName(name), !o.Has("no-block"))
		if then := map[string]string{"enable": "start", "disable": "stop", "mask": "stop"}[verb]; failed == nil && then != "" && o.Has("now") {
			failed = m.act(p, then, unitName(name), true)
		}
		if f, ok := errors.AsType[failure](failed); ok {
			err = p.Failf(f.status, "%s", f.text)
		} else if failed != nil {
			return failed
		}
	}
	return err
}

func (m *Machine) act(p *shell.Process, verb, name string, wait bool) error {
	if path.Ext(name) == ".swap" && (verb == "start" || verb == "stop") {
		return m.switchSwapUnit(name, verb == "start")
	}
	switch verb {
	case "start":
		return m.start(p.Context, name, wait)
	case "stop", "restart":
		if wait || !m.Active(name) {
			return m.cycle(p.Context, verb, name, wait)
		}
		// A queued job leaves the old process in sight for a moment.
		m.World.Go(func() {
			if ctx := m.Shell.Uptime(); m.World.Pause(ctx, jobDelay) == nil {
				_ = m.cycle(ctx, verb, name, false) // nobody waits for its outcome
			}
		})
		return nil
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

func (m *Machine) cycle(ctx context.Context, verb, name string, wait bool) error {
	// For a restart, start reports the same faults.
	if err := m.stop(ctx, name); verb == "stop" {
		return err
	}
	return m.start(ctx, name, wait)
}

func (m *Machine) relink(verb, name string) error {
	d := m.readUnit(name)
	link, enabled := wantsLink(name, d), slices.Contains(m.enabledUnits(), name)
	switch {
	case verb == "mask" && d.loadState != "masked":
		if m.Files.Symlink("/dev/null", adminUnits+name) != nil {
			return failure{1, "Failed to execute operation: Invalid argument"}
		}
	case verb == "unmask" && d.loadState == "masked":
		return m.Files.Remove(adminUnits+name, false)
	case verb == "disable" && enabled:
		return m.Files.Remove(link, false)
	case (verb == "enable" || verb == "disable") && d.loadState == "not-found":
		return failure{1, "Failed to execute operation: No such file or directory"}
	case verb == "enable":
		return m.Enable(name)
	}
	return nil
}

func wantsLink(name string, d definition) string {
	return adminUnits + d.get("WantedBy", "multi-user.target") + ".wants/" + name
}

// enabledUnits returns the names of those that start at boot.
func (m *Machine) enabledUnits() (names []string) {
	for _, dir := range m.filesIn(adminUnits, ".target.wants") {
		for _, link := range m.filesIn(dir, "") {
			names = append(names, path.Base(link))
		}
	}
	return names
}

// Enable makes a unit start at boot.
func (m *Machine) Enable(name string) error {
	if name = unitName(name); slices.Contains(m.enabledUnits(), name) {
		return nil
	}
	link := wantsLink(name, m.readUnit(name))
	return errors.Join(m.Files.MkdirAll(path.Dir(link)), m.Files.Symlink("../"+name, link))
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

// systemdRun runs a command apart from its caller, at once or after --on-active.
func (m *Machine) systemdRun(p *shell.Process, o shell.Options) error {
	delay, err := shell.Seconds(o.Get("on-active", "0"))
	if err != nil {
		return shell.Refusef("a time that is not in seconds")
	}
	if !p.FS.Root {
		return p.Failf(1, "Failed to start transient service unit: Interactive authentication required.")
	}
	service := m.Shell.Session(m.Shell.Uptime(), true, nil, io.Discard, io.Discard)
	m.World.Go(func() {
		if m.World.Pause(service.Context, delay/timeScale) == nil {
			_ = service.Run(o.Operands...) // nobody waits for its outcome
		}
	})
	if o.Has("q") {
		return nil
	}
	_, err = io.WriteString(p.Stderr, "Running as unit: "+unitName(o.Get("u", "run-r"+sim.UUID()[:8]))+"\n")
	return err
}
