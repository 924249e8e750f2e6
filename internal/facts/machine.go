package facts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodelift/internal/drain"
	"nodelift/internal/eviction"
	"nodelift/internal/host"
	"nodelift/internal/packages"
	"nodelift/internal/swap"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

// Machine is what a host says about itself. One that runs no kubelet is asked only who it is.
type Machine struct {
	Root      bool
	Hostname  string
	Addresses []string
	MachineID string
	BootID    string

	// Memory is the total in bytes, or zero if that is not known.
	Memory int64
	Swap   swap.State
	// Disks holds the file systems that an upgrade writes to.
	Disks []Disk
	Unit  host.Unit
	// LastWords is the fatal line in the log of a service that is down.
	LastWords string
	// Manager is the first of the layout's that knows of the platform's packages, or else the last.
	Manager   packages.Manager
	Installed map[string]string
	// PackageLock names the process that has the package manager's lock, if one has.
	PackageLock  string
	EmptyVolumes drain.EmptyVolumes
	Kubelet      Kubelet
	// MissingCgroups lists the reservation cgroups that the kubelet is to enforce and the host lacks.
	MissingCgroups []string

	Intent *host.Intent
	// Busy is true while a command that an earlier run started is still going.
	Busy bool
	// Answers includes those to the platform's own probes.
	Answers host.Answers
}

// DownForSwap reports whether the kubelet keeps exiting because swap is on.
func (m *Machine) DownForSwap() bool {
	return len(m.Swap.Active) > 0 && strings.Contains(m.LastWords, "with swap on is not supported")
}

// Disk is the file system that holds a directory. Free is negative when df did not say.
type Disk struct {
	Path string
	Free int64
	// Inodes is zero on a file system that makes them as needed, and negative when df did not say.
	Inodes, FreeInodes int64
}

// Kubelet is the platform's reading of a machine.
type Kubelet struct {
	// Installed is the release that would run after a restart.
	Installed version.Version
	// NodeName is set when the configuration names the Node.
	NodeName string
	// BootstrapUser is set when the kubelet asks for its first certificate as a user other than itself.
	BootstrapUser string
	// KeepsSwap is true when the configuration explicitly accepts swap.
	KeepsSwap bool
	Eviction  eviction.Settings
	// Config is the file that it would load, parsed, where the platform needs that. It is shared, and never changed.
	Config yamlmap.Map
}

var diskPaths = []string{"/var", "/usr"}

func identityProbes() host.Probes {
	return host.Probes{"uid": "id -u", "hostname": host.Cat("/proc/sys/kernel/hostname")}
}

func nodeProbes(layout Layout) host.Probes {
	probes := host.Probes{
		"addresses":     "hostname -I",
		"machine-id":    host.Cat("/etc/machine-id"),
		"boot-id":       host.BootIDProbe,
		"unit":          host.UnitProbe(layout.Unit),
		"unit-enabled":  "systemctl is-enabled " + host.Quote(layout.Unit),
		"unit-log":      "systemctl is-active -q " + host.Quote(layout.Unit) + " || " + host.UnitLogProbe(layout.Unit),
		"empty-volumes": drain.EmptyVolumesProbe(layout.KubeletRoot),
		"intent":        host.Cat(host.IntentFile),
		"busy":          host.BusyProbe,
	}
	for i, manager := range layout.Managers {
		probes[fmt.Sprint("installed", i)] = manager.Installed(layout.PackageNames)
		probes[fmt.Sprint("package-lock", i)] = manager.LockHolder()
	}
	for _, path := range diskPaths {
		probes["df"+path] = "df -Pk " + path
		probes["inodes"+path] = "df -Pi " + path
	}
	return merged(identityProbes(), probes, swap.Probes(), layout.Probes)
}

// AskMachine gathers a host's facts, on most hosts in one round trip.
func AskMachine(ctx context.Context, h host.Host, layout Layout, isNode bool) (*Machine, error) {
	probes := identityProbes()
	if isNode {
		probes = nodeProbes(layout)
	}
	answers, err := h.Ask(ctx, probes)
	if err != nil {
		return nil, err
	}
	m := &Machine{
		Root:         answers.Line("uid") == "0",
		Hostname:     answers.Line("hostname"),
		Addresses:    strings.Fields(answers.Line("addresses")),
		MachineID:    answers.Line("machine-id"),
		BootID:       answers.Line("boot-id"),
		Swap:         swap.Parse(answers),
		Unit:         host.ParseUnit(answers["unit"].Text),
		EmptyVolumes: drain.ParseEmptyVolumes(answers["empty-volumes"].Text),
		Memory:       totalMemory(answers["meminfo"].Text),
		Busy:         answers["busy"].OK,
		Answers:      answers,
	}
	if !isNode {
		return m, nil
	}
	for _, path := range diskPaths {
		m.Disks = append(m.Disks, parseDisk(path, answers))
	}
	if !m.Unit.Active() {
		m.LastWords = host.FatalLine(answers["unit-log"].Text)
	}
	m.readPackages(layout.Managers)
	m.Kubelet = layout.ReadKubelet(m)
	if err := m.followUp(ctx, h, layout); err != nil {
		return nil, err
	}
	if answers["intent"].OK {
		if m.Intent, err = host.ParseIntent(answers["intent"].Text); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Machine) readPackages(managers []packages.Manager) {
	for i, manager := range managers {
		known := m.Answers.Line(fmt.Sprint("installed", i))
		m.Manager, m.Installed, m.PackageLock = manager, packages.ParseInstalled(known), m.Answers.Line(fmt.Sprint("package-lock", i))
		if known != "" {
			return
		}
	}
}

func (m *Machine) followUp(ctx context.Context, h host.Host, layout Layout) error {
	probes := host.Probes{}
	if layout.FollowUp != nil {
		maps.Copy(probes, layout.FollowUp(m))
	}
	cgroups := m.Kubelet.Eviction.Cgroups()
	for _, cgroup := range cgroups {
		probes["cgroup "+cgroup] = fmt.Sprintf("[ -d %s ] || [ -d %s ]", host.Quote("/sys/fs/cgroup/"+cgroup), host.Quote("/sys/fs/cgroup/memory/"+cgroup))
	}
	if len(probes) == 0 {
		return nil
	}
	answers, err := h.Ask(ctx, probes)
	maps.Copy(m.Answers, answers)
	m.MissingCgroups = slices.DeleteFunc(cgroups, func(cgroup string) bool { return answers["cgroup "+cgroup].OK })
	return err
}

// dfColumns returns the total and available columns of df -P, or -1 for both.
func dfColumns(df string) (total, available int64) {
	if fields := strings.Fields(host.LastLines(df, 1)); len(fields) >= 4 {
		if _, err := fmt.Sscan(fields[1]+" "+fields[3], &total, &available); err == nil {
			return total, available
		}
	}
	return -1, -1
}

func parseDisk(path string, answers host.Answers) Disk {
	_, kibibytes := dfColumns(answers["df"+path].Text)
	disk := Disk{Path: path, Free: kibibytes << 10}
	disk.Inodes, disk.FreeInodes = dfColumns(answers["inodes"+path].Text)
	return disk
}

func totalMemory(meminfo string) int64 {
	var kibibytes int64
	_, rest, _ := strings.Cut(meminfo, "MemTotal:")
	_, _ = fmt.Sscan(rest, &kibibytes) // zero stands for unknown
	return kibibytes << 10
}
