// Package swap reads a host's swap and works out what switches it off for good.
package swap

import (
	"fmt"
	"strconv"
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/words"
)

// Files that can switch swap on at boot.
const (
	Fstab      = "/etc/fstab"
	AzureAgent = "/etc/waagent.conf"
	RCLocal    = "/etc/rc.local"
)

// Device is active swap.
type Device struct {
	Path       string
	Size, Used int64 // bytes
}

// State is a host's swap now, and what would switch it on at boot.
type State struct {
	Active       []Device
	MemAvailable int64 // bytes
	// Scripts lists other files that run swapon at boot, which nodelift cannot safely edit.
	Scripts []string

	fstab, azure, rcLocal string
	units                 []unit
	// enabled lists the swap units, and the services that make swap, that start at boot.
	enabled []string
}

// unit is a systemd swap unit.
type unit struct{ id, what, fragment, source string }

// Probes returns the probes that Parse reads.
func Probes() host.Probes {
	return host.Probes{
		// A kernel built without swap has no such file.
		"swaps":    "[ ! -e /proc/swaps ] || cat /proc/swaps",
		"meminfo":  host.Cat("/proc/meminfo"),
		"fstab":    host.Cat(Fstab),
		"waagent":  host.Cat(AzureAgent),
		"rc.local": host.Cat(RCLocal),
		"swap-enabled": `for wants in /etc/systemd/system/*.wants; do for link in "$wants"/*.swap "$wants"/dphys-swapfile.service "$wants"/systemd-swap.service "$wants"/zram*.service; do
  if [ -L "$link" ]; then echo "${link##*/}"; fi
done; done`,
		"swap-scripts": `for file in /etc/systemd/system/*.service /etc/crontab /etc/cron.d/* /var/spool/cron/root /var/spool/cron/crontabs/root; do
  if [ -f "$file" ] && grep -qE '^[^#]*swapon' "$file"; then echo "$file"; fi
done`,
		"swap-units": "systemctl show -p Id -p What -p FragmentPath -p SourcePath '*.swap'",
	}
}

// Parse reads the answers to Probes.
func Parse(answers host.Answers) State {
	state := State{
		fstab: answers["fstab"].Text, azure: answers["waagent"].Text, rcLocal: answers["rc.local"].Text,
		enabled: strings.Fields(answers["swap-enabled"].Text), Scripts: strings.Fields(answers["swap-scripts"].Text),
	}
	if runsSwapon.MatchString(disableSwapon(state.rcLocal)) {
		state.Scripts = append(state.Scripts, RCLocal)
	}
	for line := range strings.Lines(answers["swaps"].Text) {
		// The kubelet counts every line but the header, so a line that is cut short counts too.
		if fields := append(strings.Fields(line), "", "", "", ""); fields[0] != "" && fields[0] != "Filename" {
			state.Active = append(state.Active, Device{Path: fields[0], Size: kibibytes(fields[2]), Used: kibibytes(fields[3])})
		}
	}
	for line := range strings.Lines(answers["meminfo"].Text) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "MemAvailable:" {
			state.MemAvailable = kibibytes(fields[1])
		}
	}
	for block := range strings.SplitSeq(answers["swap-units"].Text, "\n\n") {
		if p := host.Properties(block); p["FragmentPath"] != "" && p["FragmentPath"] != "/dev/null" {
			state.units = append(state.units, unit{id: p["Id"], what: p["What"], fragment: p["FragmentPath"], source: p["SourcePath"]})
		}
	}
	return state
}

func kibibytes(number string) int64 {
	n, _ := strconv.ParseInt(number, 10, 64)
	return n << 10
}

// Used returns the bytes that switching swap off has to bring back into memory.
func (s State) Used() int64 {
	var used int64
	for _, device := range s.Active {
		used += device.Used
	}
	return used
}

// Fits reports whether what is swapped out fits into the memory that is available.
func (s State) Fits() bool { return s.Used() <= s.MemAvailable }

// Describe lists the active devices, one a line.
func (s State) Describe() string {
	lines := make([]string, len(s.Active))
	for i, device := range s.Active {
		lines[i] = fmt.Sprintf("%s is on: %s, %s in use", device.Path, words.Bytes(device.Size), words.Bytes(device.Used))
	}
	return strings.Join(lines, "\n")
}
