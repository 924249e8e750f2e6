package machine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// Boot enables a service, and starts it as if it had been up since the machine booted.
func (m *Machine) Boot(ctx context.Context, name string) error {
	if err := errors.Join(m.Enable(name), m.start(ctx, name, true)); err != nil {
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unit(name).started = m.Booted().Add(time.Minute)
	return nil
}

// failure is a message of systemctl's, with the status it exits with.
type failure struct {
	status shell.Exit
	text   string
}

func (f failure) Error() string { return f.text }

func (m *Machine) start(ctx context.Context, name string, wait bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	u := m.unit(name)
	if err := m.await(ctx, u, func() bool { return u.active != "deactivating" }); err != nil {
		return err
	}
	switch u.loadState {
	case "not-found":
		return failure{5, "Failed to start " + u.name + ": Unit not found."}
	case "masked":
		return failure{1, "Failed to start " + u.name + ": Unit is masked."}
	}
	if u.cancel == nil {
		var supervision context.Context
		supervision, u.cancel = context.WithCancel(m.Shell.Uptime())
		u.enter("activating", "start")
		m.World.Go(func() { m.supervise(supervision, u) })
	}
	if !wait || u.active == "active" {
		return nil
	}
	starts, failures := u.starts, u.failures
	err := m.await(ctx, u, func() bool { return u.starts > starts || u.failures > failures || u.cancel == nil })
	if err != nil || u.starts > starts {
		return err
	}
	return failure{1, fmt.Sprintf("Job for %s failed because the control process exited with error code. "+
		`See "systemctl status %[1]s" and "journalctl -xe" for details.`, u.name)}
}

func (m *Machine) stop(ctx context.Context, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	u := m.unit(name)
	if u.cancel == nil {
		if u.loadState == "not-found" {
			return failure{5, fmt.Sprintf("Failed to stop %s: Unit %[1]s not loaded.", u.name)}
		}
		return nil
	}
	u.journal.Addf("Stopping %s...", u.description())
	u.enter("deactivating", "stop-sigterm")
	u.cancel()
	return m.await(ctx, u, func() bool { return u.active != "deactivating" })
}

// await waits for a state of the unit. The caller holds the lock.
func (m *Machine) await(ctx context.Context, u *unit, reached func() bool) error {
	for !reached() {
		if err := ctx.Err(); err != nil {
			return err
		}
		changed := u.changed.Next()
		m.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		m.mu.Lock()
	}
	return nil
}

func (m *Machine) supervise(ctx context.Context, u *unit) {
	for {
		err := m.runOnce(ctx, u)
		m.mu.Lock()
		again, delay := u.exited(ctx, err), m.restartDelay(u.definition)
		m.mu.Unlock()
		if !again {
			return
		}
		if sim.Sleep(ctx, delay) == nil {
			u.journal.Addf("%s holdoff time over, scheduling restart.", u.name)
		}
	}
}

var errResources = errors.New("resources")

// exited moves the unit on after its process has ended, and reports whether to run it again.
func (u *unit) exited(ctx context.Context, err error) (again bool) {
	u.mainPID, u.status, u.result = 0, 0, "success"
	if ctx.Err() != nil {
		u.journal.Addf("Stopped %s.", u.description())
	} else {
		u.noteFailure(err)
		if policy := u.get("Restart", "no"); policy == "always" || policy == "on-failure" && err != nil {
			u.enter("activating", "auto-restart")
			return true
		}
	}
	u.cancel()
	u.cancel = nil
	if u.result == "success" {
		u.enter("inactive", "dead")
	} else {
		u.enter("failed", "failed")
	}
	return false
}

func (u *unit) noteFailure(err error) {
	if errors.Is(err, errResources) {
		u.result = "resources"
	} else if err != nil {
		u.result, u.status = "exit-code", shell.Status(err)
		u.journal.Addf("%s: main process exited, code=exited, status=%d/n/a", u.name, u.status)
	}
	if u.active == "activating" {
		u.failures++
		u.journal.Addf("Failed to start %s.", u.description())
	}
	if err != nil {
		u.journal.Addf("Unit %s entered failed state.", u.name)
		u.journal.Addf("%s failed.", u.name)
	}
}

// Stop stops a service, without that counting among the changes.
func (m *Machine) Stop(name string) error { return m.stop(m.World.Context(), name) }
