package machine

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

const (
	// For shutdownTime after a reboot is asked for, the host still answers, with its old boot id.
	shutdownTime = 400 * time.Millisecond
	downTime     = 1500 * time.Millisecond

	kernelFile  = "/proc/sys/kernel/osrelease"
	kernelImage = "/boot/vmlinuz-"
	// rebootRequired is what Debian's packages leave when they need one.
	rebootRequired = "/var/run/reboot-required"
)

// kernel returns a package that adds a kernel beside the one that a host was installed with.
func kernel(name, version, release, repo, osRelease string, postInstall ...string) Package {
	return Package{Name: name, Version: version, Release: release, Repo: repo, Files: map[string]string{kernelImage + osRelease: ""}, PostInstall: postInstall}
}

// Kernel is the release of the one that is running.
func (m *Machine) Kernel() string { return strings.TrimSpace(m.Files.Text(kernelFile)) }

func (m *Machine) newestKernel() string {
	newest := ""
	for _, file := range m.filesIn(path.Dir(kernelImage), "") {
		if release, found := strings.CutPrefix(file, kernelImage); found && shell.CompareVersions(release, newest) > 0 {
			newest = release
		}
	}
	return newest
}

// UpdateKernel installs the distribution's newer kernel, without that counting among the changes.
func (m *Machine) UpdateKernel() error {
	m.packageLock.Lock()
	defer m.packageLock.Unlock()
	return m.commit(nil, []Package{m.OS.NextKernel}, time.Now())
}

func (m *Machine) needsRestarting(p *shell.Process, o shell.Options) error {
	if !o.Has("r") {
		return shell.Refusef("anything but -r")
	}
	if m.newestKernel() != m.Kernel() {
		p.Linef("Core libraries or services have been updated since boot-up:\n  * kernel\n\nReboot is required to fully utilize these updates.")
		return shell.Exit(1)
	}
	p.Linef("No core libraries or services have been updated since boot-up.\nReboot should not be necessary.")
	return nil
}

// Reboot returns at once, and the machine goes down shortly after.
func (m *Machine) Reboot() {
	if m.rebooting.Swap(true) {
		return
	}
	m.World.Go(func() {
		if err := m.reboot(); err != nil && !m.World.Ended() {
			m.World.Violationf(m.Name, "did not come back from its reboot: %v", err)
		}
	})
}

func (m *Machine) reboot() error {
	ctx := m.World.Context()
	if err := m.World.Pause(ctx, shutdownTime); err != nil {
		return err
	}
	m.Shell.Halt()
	m.mu.Lock()
	for _, u := range slices.Collect(maps.Values(m.units)) {
		_ = m.await(ctx, u, func() bool { return u.cancel == nil }) // the pause below sees the world's end too
		u.started, u.lastPID, u.result = time.Time{}, 0, "success"
		u.enter("inactive", "dead")
	}
	m.mu.Unlock()
	if err := m.World.Pause(ctx, downTime); err != nil {
		return err
	}
	m.booted.Store(new(time.Now()))
	m.reloadUnits()
	err := errors.Join(m.Files.Remove("/run", true), m.Files.MkdirAll("/run"),
		m.Replace(kernelFile, m.newestKernel()+"\n"), m.Replace(bootIDFile, sim.UUID()+"\n"), m.setSwaps(nil), m.addSwaps(m.bootSwaps()...))
	m.rebooting.Store(false)
	m.Shell.PowerOn()
	// Units have no order here, so a container runtime goes first, and the others fail until what they need is up.
	units := m.enabledUnits()
	for _, runtimes := range []bool{true, false} {
		for _, name := range units {
			if path.Ext(name) == ".service" && runtimes == (name == "containerd.service" || name == "docker.service") {
				_ = m.start(ctx, name, runtimes) // a unit that is masked or gone does not stop a boot
			}
		}
	}
	return err
}
