// Package machine simulates a RHEL 7 host: its services, journal, packages and
// swap. What can be a file in its tree is one, and is read afresh at each use.
package machine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
	"nodelift/internal/practice/tree"
)

// What every machine reports about itself.
const (
	OSImage       = "Red Hat Enterprise Linux Server 7.6 (Maipo)"
	Kernel        = "3.10.0-957.el7.x86_64"
	DockerVersion = "1.13.1"

	uptime = 30 * 24 * time.Hour
)

// Spec is what tells one machine from another.
type Spec struct {
	Name      string
	IP        net.IP
	MemoryGiB int
	Swap      bool
	// Catalog is all that the repositories hold, whether or not they are enabled here.
	Catalog []Package
	// Published reports whether a registry has an image.
	Published func(image string) bool
}

// Machine is one host.
type Machine struct {
	Spec
	World  *sim.World
	Files  tree.FS
	Shell  *shell.Shell
	Booted time.Time
	// RunImage runs the program of a container image. Set it before anything runs.
	RunImage func(p *shell.Process, image string) error

	lastPID atomic.Int32
	yumLock sync.Mutex
	mu      sync.Mutex // guards units and their state
	units   map[string]*unit
}

// New writes a machine's files into dir, which must exist.
func New(world *sim.World, dir string, spec Spec) (*Machine, error) {
	m := &Machine{Spec: spec, World: world, Files: tree.New(dir), Booted: time.Now().Add(-uptime), units: map[string]*unit{}}
	m.lastPID.Store(1000)
	m.Shell = shell.New(world, spec.Name, m.Files)
	for name, program := range map[string]shell.Program{
		"systemctl":  m.systemctl,
		"journalctl": shell.WithOptions("u|unit= no-pager q|quiet o|output= n|lines= since=", 0, m.journalctl),
		"rpm":        shell.WithOptions("q|query a|all quiet qf= queryformat=", 0, m.rpm),
		"yum":        shell.WithOptions("q|quiet y|assumeyes showduplicates downloadonly disableexcludes= setopt=", 1, m.yum),
		"swapoff":    shell.WithOptions("a|all", 0, m.swapoff),
		"swapon":     shell.WithOptions("a|all s|summary", 0, m.swapon),
		"hostname":   shell.WithOptions("f|fqdn s|short I|all-ip-addresses", 0, m.hostname),
		"uname":      shell.WithOptions("s n r m", 0, m.uname),
		"df":         shell.WithOptions("P k i", 1, df),
		"docker":     shell.WithOptions("f|format= q rm name=", 1, m.docker),
		"skopeo":     shell.WithOptions("", 2, m.skopeo),
		"dbus-send":  shell.WithOptions("system dest=", 2, m.dbusSend),

		"selinuxenabled": func(*shell.Process) error { return nil },
		"setsebool":      shell.WithOptions("P", 2, setsebool),
		"restorecon":     shell.WithOptions("R r F i", 1, restorecon),
	} {
		m.Shell.Add(name, program)
	}
	m.Shell.AddAbsent("apt-get", "apt-cache", "apt-mark", "dpkg", "dpkg-query", "dnf", "kubeadm", "kubelet", "crictl", "containerd")
	return m, m.writeSystemFiles()
}

const hostnameFile = "/proc/sys/kernel/hostname"

func (m *Machine) writeSystemFiles() error {
	kib, swapKiB := m.MemoryGiB<<20, 0
	fstab := "#\n# /etc/fstab\n#\n/dev/mapper/rhel-root / xfs defaults 0 0\n/dev/sda1 /boot xfs defaults 0 0\n"
	swaps := swapsHeader
	files := map[string]string{}
	if m.Swap {
		fstab += "/var/swapfile swap swap defaults 0 0\n"
		swaps += swapLine("/var/swapfile")
		swapKiB = swapSizeKiB
		files["/var/swapfile"] = ""
	}
	maps.Copy(files, map[string]string{
		"/etc/fstab":      fstab,
		"/etc/machine-id": strings.ReplaceAll(sim.UUID(), "-", "") + "\n",
		"/etc/os-release": "NAME=\"Red Hat Enterprise Linux Server\"\nID=\"rhel\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"7.6\"\nPRETTY_NAME=\"" + OSImage + "\"\n",
		yumConf:           "[main]\ncachedir=/var/cache/yum\ngpgcheck=1\n",
		swapsFile:         swaps,
		hostnameFile:      m.Name + "\n",
		meminfoFile: meminfoLine("MemTotal", kib) + meminfoLine("MemFree", kib/2) + meminfoLine("MemAvailable", kib*3/4) +
			meminfoLine("SwapTotal", swapKiB) + meminfoLine("SwapFree", swapKiB),
		"/proc/sys/kernel/osrelease":      Kernel + "\n",
		"/proc/sys/kernel/random/boot_id": sim.UUID() + "\n",
	})
	var err error
	for _, dir := range []string{"/tmp", "/run", "/usr/sbin", "/usr/local/bin", "/etc/systemd/system", "/etc/tmpfiles.d", "/etc/dnsmasq.d", "/home/" + tree.Login} {
		err = errors.Join(err, m.Files.MkdirAll(dir))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, m.Files.Put(name, files[name], 0o644))
	}
	return errors.Join(err, m.Files.Symlink("usr/sbin", "/sbin"))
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
