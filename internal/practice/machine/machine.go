// Package machine simulates a Linux host: its services, journal, packages and
// swap. What can be a file in its tree is one, and is read afresh at each use.
package machine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
	"nodelift/internal/practice/tree"
)

const uptime = 30 * 24 * time.Hour

// Spec is what tells one machine from another.
type Spec struct {
	Name      string
	IP        net.IP
	OS        *OS
	MemoryGiB int
	// Catalog is all that the repositories hold, whether or not they are enabled here.
	Catalog []Package
	// Published reports whether a registry has an image.
	Published func(image string) bool
}

// Machine is one host.
type Machine struct {
	Spec
	World *sim.World
	Files tree.FS
	Shell *shell.Shell
	// RunImage runs the program of a container image. Set it before anything runs.
	RunImage func(p *shell.Process, image string) error

	lastPID     atomic.Int32
	booted      atomic.Pointer[time.Time]
	rebooting   atomic.Bool
	packageLock sync.Mutex
	imageLock   sync.Mutex
	mu          sync.Mutex // guards units and their state
	units       map[string]*unit
}

// New writes a machine's files into dir, which must exist.
func New(world *sim.World, dir string, spec Spec) (*Machine, error) {
	m := &Machine{Spec: spec, World: world, Files: tree.New(dir), units: map[string]*unit{}}
	m.lastPID.Store(1000)
	m.booted.Store(new(time.Now().Add(-uptime)))
	m.Shell = shell.New(world, spec.Name, m.Files)
	m.Shell.SecurePath = spec.OS.securePath
	programs := map[string]shell.Program{
		"systemctl":   m.systemctl,
		"systemd-run": shell.WithOptions("+u|unit= description= on-active= timer-property= q|quiet no-block G|collect", 1, m.systemdRun),
		"reboot":      shell.WithOptions("", 0, func(p *shell.Process, _ shell.Options) error { return p.Run("systemctl", "reboot") }),
		"journalctl":  shell.WithOptions("u|unit= no-pager q|quiet o|output= n|lines= since=", 0, m.journalctl),
		"swapoff":     shell.WithOptions("a|all", 0, m.swapoff),
		"swapon":      shell.WithOptions("a|all s|summary", 0, m.swapon),
		"hostname":    shell.WithOptions("f|fqdn s|short I|all-ip-addresses", 0, m.hostname),
		"uname":       shell.WithOptions("s n r m", 0, m.uname),
		"df":          shell.WithOptions("P k i", 1, df),
		"lslocks":     shell.WithOptions("n r u o=", 0, m.lslocks),
	}
	for _, family := range spec.OS.programs {
		maps.Copy(programs, family(m))
	}
	for name, program := range programs {
		m.Shell.Add(name, program)
	}
	m.Shell.AddAbsent(distributionPrograms...)
	return m, m.writeSystemFiles()
}

// Booted returns when the machine last started.
func (m *Machine) Booted() time.Time { return *m.booted.Load() }

const bootIDFile = "/proc/sys/kernel/random/boot_id"

const hostnameFile = "/proc/sys/kernel/hostname"

func (m *Machine) writeSystemFiles() error {
	kib := m.MemoryGiB << 20
	fstab := "#\n# /etc/fstab\n#\n" + m.OS.mounts
	files := maps.Clone(m.OS.files)
	maps.Copy(files, map[string]string{
		"/etc/fstab":      fstab,
		"/etc/machine-id": strings.ReplaceAll(sim.UUID(), "-", "") + "\n",
		swapsFile:         swapsHeader,
		hostnameFile:      m.Name + "\n",
		meminfoFile: meminfoLine("MemTotal", kib) + meminfoLine("MemFree", kib/2) + meminfoLine("MemAvailable", kib*3/4) +
			meminfoLine("SwapTotal", 0) + meminfoLine("SwapFree", 0),
		kernelImage + m.OS.kernel: "",
		kernelFile:                m.OS.kernel + "\n",
		bootIDFile:                sim.UUID() + "\n",
	})
	var err error
	for _, dir := range []string{"/tmp", "/run", "/var", "/usr/sbin", "/usr/local/bin", "/etc/systemd/system", "/etc/tmpfiles.d", "/etc/dnsmasq.d", "/home/" + tree.Login} {
		err = errors.Join(err, m.Files.MkdirAll(dir))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, m.Files.Put(name, files[name], 0o644))
	}
	return errors.Join(err, m.Files.Symlink("usr/sbin", "/sbin"), m.Files.Symlink("../run", "/var/run"))
}

// Hostname is the kernel's name for the host.
func (m *Machine) Hostname() string { return strings.TrimSpace(m.Files.Text(hostnameFile)) }

// Replace writes a file that users may be reading from outside, atomically.
func (m *Machine) Replace(name, content string) error {
	temporary := name + "." + rand.Text()
	if err := m.Files.Put(temporary, content, 0o644); err != nil {
		return err
	}
	return m.Files.Rename(temporary, name)
}

// Settings reads NAME=VALUE lines, as of an environment file or a section of a unit.
func Settings(text string) map[string][]string {
	settings := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if name = strings.TrimSpace(name); !ok || strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";") {
			continue
		}
		settings[name] = append(settings[name], strings.TrimSpace(value))
	}
	return settings
}

func last(values []string, fallback string) string {
	if len(values) == 0 {
		return fallback
	}
	return values[len(values)-1]
}

func meminfoLine(name string, kib int) string { return fmt.Sprintf("%-15s %8d kB\n", name+":", kib) }

// filesIn returns the paths in a directory that end so. A directory that is missing has none.
func (m *Machine) filesIn(dir, suffix string) (files []string) {
	entries, _ := m.Files.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			files = append(files, path.Join(dir, entry.Name()))
		}
	}
	return files
}

// Run runs a program as root, and drops its output.
func (m *Machine) Run(args ...string) error {
	return m.Shell.Session(m.Shell.Uptime(), true, nil, io.Discard, io.Discard).Run(args...)
}
