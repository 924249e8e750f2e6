package machine

import (
	"context"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"nodelift/internal/practice/shell"
)

// Service is what a program can know of the service that runs it.
type Service struct {
	PID int
	// Ready is sd_notify's READY=1.
	Ready func()
}

type serviceKey struct{}

// ServiceOf returns the service that runs a process. Outside one, Ready does nothing.
func ServiceOf(p *shell.Process) Service {
	if service, ok := p.Context.Value(serviceKey{}).(Service); ok {
		return service
	}
	return Service{Ready: func() {}}
}

func (m *Machine) runOnce(ctx context.Context, u *unit) error {
	m.mu.Lock()
	if ctx.Err() != nil {
		m.mu.Unlock()
		return ctx.Err()
	}
	d, pid := u.definition, int(m.lastPID.Add(7))
	u.mainPID, u.lastPID, u.status, u.started = pid, pid, 0, time.Now()
	u.journal.Addf("Starting %s...", u.description())
	u.enter("activating", "start")
	m.mu.Unlock()

	ready := sync.OnceFunc(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if u.mainPID == pid && u.active == "activating" {
			u.starts++
			u.result = "success"
			u.journal.Addf("Started %s.", u.description())
			u.enter("active", "running")
		}
	})
	log := u.journal.Writer()
	p := m.Shell.Session(context.WithValue(ctx, serviceKey{}, Service{pid, ready}), true, nil, log, log)
	p.FS.Dir = d.get("WorkingDirectory", "/")
	if err := m.loadEnvironment(d, p); err != nil {
		u.journal.Addf("Failed to load environment files: %v", err)
		return errResources
	}
	if !m.Files.IsDir(p.FS.Dir) {
		const chdirFailed = 200
		return p.Failf(chdirFailed, "Failed at step CHDIR spawning %s: No such file or directory", d.get("ExecStart", ""))
	}
	defer m.runStopPost(*p, d)
	for _, line := range d.list("ExecStartPre") {
		if err := runExecLine(p, line); err != nil {
			return err
		}
	}
	if d.get("Type", "simple") != "notify" {
		ready()
	}
	return runExecLine(p, d.get("ExecStart", ""))
}

func (m *Machine) runStopPost(p shell.Process, d definition) {
	p.Context = m.Shell.Uptime()
	for _, line := range d.list("ExecStopPost") {
		if runExecLine(&p, line) != nil {
			return
		}
	}
}

func (m *Machine) loadEnvironment(d definition, p *shell.Process) error {
	p.Env["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
	texts := []string{strings.ReplaceAll(strings.Join(d.list("Environment"), "\n"), `"`, "")}
	for _, file := range d.list("EnvironmentFile") {
		file, optional := strings.CutPrefix(file, "-")
		text, err := m.Files.ReadFile(file)
		if err != nil && !optional {
			return err
		}
		texts = append(texts, string(text))
	}
	for name, values := range Settings(strings.Join(texts, "\n")) {
		p.Env[name] = strings.Trim(last(values, ""), `"'`)
	}
	return nil
}

// runExecLine leaves quotes and variables to the shell, which treats the usual ones as systemd does.
func runExecLine(p *shell.Process, line string) error {
	const execFailed = 203
	line, optional := strings.CutPrefix(line, "-")
	if !strings.HasPrefix(line, "/") || !isOneCommand(line) {
		return p.Failf(execFailed, "Executable path is not absolute, or not one command, ignoring: %s", line)
	}
	err := p.Run("sh", "-c", "set -f; exec "+line)
	if optional {
		return nil
	}
	return err
}

func isOneCommand(line string) bool {
	for _, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return false
		}
	}
	return true
}
