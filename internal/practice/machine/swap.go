package machine

import (
	"errors"
	"fmt"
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
	lines := m.Swaps()
	for _, device := range devices {
		if !slices.Contains(m.activeSwaps(), device) {
			lines = append(lines, swapLine(device))
		}
	}
	m.World.Changef(m.Name, "%s", p.CommandLine())
	return m.setSwaps(lines)
}

// swapUnits returns the properties of the units that systemd makes of the swap in use and in fstab.
func (m *Machine) swapUnits() (units []properties) {
	active, listed := m.activeSwaps(), m.fstabSwaps()
	for _, device := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(active, listed)))) {
		id := strings.NewReplacer("-", `\x2d`, "/", "-").Replace(strings.TrimPrefix(device, "/")) + ".swap"
		unit := properties{"Id": id, "What": device, "LoadState": "loaded", "ActiveState": "inactive", "FragmentPath": "", "SourcePath": ""}
		if slices.Contains(active, device) {
			unit["ActiveState"] = "active"
		}
		if slices.Contains(listed, device) {
			unit["FragmentPath"], unit["SourcePath"] = "/run/systemd/generator/"+id, "/etc/fstab"
		}
		if m.masked(id) {
			unit["LoadState"], unit["FragmentPath"], unit["SourcePath"] = "masked", "/dev/null", ""
		}
		units = append(units, unit)
	}
	return units
}
