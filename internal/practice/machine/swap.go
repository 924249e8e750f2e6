package machine

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
)

const (
	swapsFile   = "/proc/swaps"
	meminfoFile = "/proc/meminfo"
	swapsHeader = "Filename\t\t\t\tType\t\tSize\tUsed\tPriority\n"
	swapSizeKiB = 2097148
	swapoffTime = 300 * time.Millisecond
)

func swapLine(device string) string {
	kind := "file\t"
	if strings.HasPrefix(device, "/dev/") {
		kind = "partition"
	}
	return fmt.Sprintf("%-40s%s\t%d\t0\t-2\n", device, kind, swapSizeKiB)
}

// Swaps returns the lines of /proc/swaps after its header.
func (m *Machine) Swaps() []string {
	_, rest, _ := strings.Cut(m.Files.Text(swapsFile), "\n")
	return slices.DeleteFunc(strings.Split(rest, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func (m *Machine) activeSwaps() (devices []string) {
	for _, line := range m.Swaps() {
		devices = append(devices, strings.Fields(line)[0])
	}
	return devices
}

func (m *Machine) fstabSwaps() (devices []string) {
	for line := range strings.Lines(m.Files.Text("/etc/fstab")) {
		if fields := strings.Fields(line); len(fields) >= 3 && fields[2] == "swap" && fields[0][0] != '#' {
			devices = append(devices, fields[0])
		}
	}
	return devices
}

func (m *Machine) setSwaps(lines []string) error {
	swaps, totals := swapsHeader, map[string]int{"SwapTotal": 0, "SwapFree": 0}
	for _, line := range lines {
		swaps += strings.TrimSuffix(line, "\n") + "\n"
		if fields := strings.Fields(line); len(fields) >= 4 {
			size, _ := strconv.Atoi(fields[2]) // a user's malformed line counts as empty
			used, _ := strconv.Atoi(fields[3])
			totals["SwapTotal"] += size
			totals["SwapFree"] += size - used
		}
	}
	var meminfo strings.Builder
	for line := range strings.Lines(m.Files.Text(meminfoFile)) {
		name, _, _ := strings.Cut(line, ":")
		if kib, changes := totals[name]; changes {
			line = meminfoLine(name, kib)
		}
		meminfo.WriteString(line)
	}
	return errors.Join(m.Replace(swapsFile, swaps), m.Replace(meminfoFile, meminfo.String()))
}

func (m *Machine) swapoff(p *shell.Process, o shell.Options) error {
	if !p.FS.Root {
		return p.Failf(1, "swapoff: Not superuser.")
	}
	for _, device := range o.Operands {
		if !slices.Contains(m.activeSwaps(), device) {
			return p.Failf(255, "swapoff: %s: swapoff failed: Invalid argument", device)
		}
	}
	m.World.Changef(m.Name, "%s", p.CommandLine())
	if err := m.World.Pause(p.Context, swapoffTime); err != nil {
		return err
	}
	return m.setSwaps(slices.DeleteFunc(m.Swaps(), func(line string) bool {
		return o.Has("a") || slices.Contains(o.Operands, strings.Fields(line)[0])
	}))
}

func (m *Machine) swapon(p *shell.Process, o shell.Options) error {
	devices := o.Operands
	if o.Has("a") {
		devices = m.fstabSwaps()
	} else if len(devices) == 0 {
		return p.Run("cat", swapsFile)
	}
	if !p.FS.Root {
		return p.Failf(255, "swapon: swapon failed: Operation not permitted")
	}
	m.World.Changef(m.Name, "%s", p.CommandLine())
	return m.addSwaps(devices...)
}

func (m *Machine) addSwaps(devices ...string) error {
	lines, active := m.Swaps(), m.activeSwaps()
	for _, device := range devices {
		if !slices.Contains(active, device) {
			lines, active = append(lines, swapLine(device)), append(active, device)
		}
	}
	return m.setSwaps(lines)
}

func swapUnitName(device string) string {
	return strings.NewReplacer("-", `\x2d`, "/", "-").Replace(strings.TrimPrefix(device, "/")) + ".swap"
}

// ownSwaps returns the devices of the swap units that the operator wrote.
func (m *Machine) ownSwaps() (devices []string) {
	for _, file := range m.filesIn(adminUnits, ".swap") {
		if device := m.readUnit(path.Base(file)).get("What", ""); swapUnitName(device) == path.Base(file) {
			devices = append(devices, device)
		}
	}
	return devices
}

func (m *Machine) switchSwapUnit(name string, on bool) error {
	units := m.swapUnits()
	i := slices.IndexFunc(units, func(unit properties) bool { return unit["Id"] == name })
	switch {
	case i < 0 || on && m.masked(name):
		return failure{5, "Unit " + name + " not loaded."}
	case on:
		return m.addSwaps(units[i]["What"])
	}
	return m.setSwaps(slices.DeleteFunc(m.Swaps(), func(line string) bool { return strings.Fields(line)[0] == units[i]["What"] }))
}

// bootSwaps returns the devices that fstab and the enabled units switch on.
func (m *Machine) bootSwaps() []string {
	enabled := m.enabledUnits()
	own := slices.DeleteFunc(m.ownSwaps(), func(device string) bool { return !slices.Contains(enabled, swapUnitName(device)) })
	return slices.DeleteFunc(append(m.fstabSwaps(), own...), func(device string) bool { return m.masked(swapUnitName(device)) || m.masked("swap.target") })
}

// swapUnits returns the properties of the units that systemd makes of the swap in use, in fstab and in unit files.
func (m *Machine) swapUnits() (units []properties) {
	active, listed, own := m.activeSwaps(), m.fstabSwaps(), m.ownSwaps()
	for _, device := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(active, listed, own)))) {
		id := swapUnitName(device)
		unit := properties{"Id": id, "What": device, "LoadState": "loaded", "ActiveState": "inactive", "FragmentPath": "", "SourcePath": ""}
		if slices.Contains(active, device) {
			unit["ActiveState"] = "active"
		}
		if slices.Contains(listed, device) {
			unit["FragmentPath"], unit["SourcePath"] = "/run/systemd/generator/"+id, "/etc/fstab"
		}
		if slices.Contains(own, device) {
			unit["FragmentPath"], unit["SourcePath"] = adminUnits+id, ""
		}
		if m.masked(id) {
			unit["LoadState"], unit["FragmentPath"], unit["SourcePath"] = "masked", "/dev/null", ""
		}
		units = append(units, unit)
	}
	return units
}

// AddSwapFile gives the machine a swap file that is on, and in fstab.
func (m *Machine) AddSwapFile() error {
	const file = "/var/swapfile"
	return errors.Join(m.Files.Put(file, "", 0o600), m.Files.Put("/etc/fstab", m.Files.Text("/etc/fstab")+file+" swap swap defaults 0 0\n", 0o644), m.addSwaps(file))
}
