// Package eviction judges and corrects a kubelet's eviction thresholds and resource reservations.
// It touches neither hosts nor the API.
package eviction

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// shape is the type of a setting's value.
type shape int

const (
	thresholds  shape = iota // name<value,...
	assignments              // name=value,...
	list
	text
	integer
)

// key is one setting under both of its names.
type key struct {
	flag, field string
	shape       shape
}

var (
	hard           = key{"eviction-hard", "evictionHard", thresholds}
	soft           = key{"eviction-soft", "evictionSoft", thresholds}
	softGrace      = key{"eviction-soft-grace-period", "evictionSoftGracePeriod", assignments}
	minimumReclaim = key{"eviction-minimum-reclaim", "evictionMinimumReclaim", assignments}
	transition     = key{"eviction-pressure-transition-period", "evictionPressureTransitionPeriod", text}
	maxPodGrace    = key{"eviction-max-pod-grace-period", "evictionMaxPodGracePeriod", integer}
	kubeReserved   = key{"kube-reserved", "kubeReserved", assignments}
	systemReserved = key{"system-reserved", "systemReserved", assignments}
	reservedCPUs   = key{"reserved-cpus", "reservedSystemCPUs", text}
	enforce        = key{"enforce-node-allocatable", "enforceNodeAllocatable", list}
	kubeCgroup     = key{"kube-reserved-cgroup", "kubeReservedCgroup", text}
	systemCgroup   = key{"system-reserved-cgroup", "systemReservedCgroup", text}

	keys = []key{
		hard, soft, softGrace, minimumReclaim, transition, maxPodGrace,
		kubeReserved, systemReserved, reservedCPUs, enforce, kubeCgroup, systemCgroup,
	}
	reservations = []key{kubeReserved, systemReserved}
	cgroupOf     = map[key]key{kubeReserved: kubeCgroup, systemReserved: systemCgroup}
)

func (k key) isTable() bool { return k.shape == thresholds || k.shape == assignments }

func (k key) separator() string {
	if k.shape == thresholds {
		return "<"
	}
	return "="
}

// table maps signals or resources to their values as written.
type table map[string]string

func (t table) names() []string { return slices.Sorted(maps.Keys(t)) }

// value is a setting as it was written, since what a flag's text means depends on the kubelet's version.
// Exactly one of the first three fields is not nil.
type value struct {
	flags []string // each occurrence of a flag, or a file's single value
	table table
	list  []string
	// mistyped is the YAML that the kubelet could not decode, from which the value was salvaged.
	mistyped string
}

// Settings is one kubelet's eviction and reservation settings, valid or not. The zero value is the defaults.
type Settings struct {
	values    map[key]value
	openShift bool
	// overridden lists the settings that a flag takes out of a KubeletConfiguration's hands.
	overridden []key

	// These bear on the verdict, but are never written.
	mergeDefaults, noQOSCgroups, systemdCgroups, allocatableIgnoresEviction bool
}

// name returns the setting's name where the operator wrote it.
func (s Settings) name(k key) string {
	switch {
	case s.openShift:
		return k.flag
	case slices.Contains(s.overridden, k):
		return "--" + k.flag
	}
	return k.field
}

func (s Settings) text(k key) string {
	if flags := s.values[k].flags; len(flags) > 0 {
		return flags[len(flags)-1]
	}
	return ""
}

// enforced returns the options of enforce-node-allocatable that were written.
func (s Settings) enforced() []string {
	options := append([]string{}, s.values[enforce].list...)
	for _, flag := range s.values[enforce].flags {
		if flag != "" {
			options = append(options, strings.Split(flag, ",")...)
		}
	}
	return options
}

// Cgroups returns the reservation cgroups that are enforced, and so must exist, as paths below the cgroup mount.
func (s Settings) Cgroups() []string {
	var paths []string
	for _, option := range s.enforced() {
		if reservation, limits := reservationOf(option); limits && s.text(cgroupOf[reservation]) != "" {
			paths = append(paths, s.cgroupPath(reservation))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// reservationOf returns the reservation that an option of enforce-node-allocatable turns into a cgroup's limit.
func reservationOf(option string) (key, bool) {
	for _, k := range reservations {
		if strings.TrimSuffix(option, compressible) == k.flag {
			return k, true
		}
	}
	return key{}, false
}

// cgroupPath follows the systemd driver in taking the name's last part for a slice, whose dashes name its parents.
func (s Settings) cgroupPath(reservation key) string {
	name := path.Join("/", s.text(cgroupOf[reservation]))
	if !s.systemdCgroups || name == "/" {
		return name
	}
	parts := strings.Split(strings.TrimSuffix(path.Base(name), ".slice"), "-")
	var nested strings.Builder
	for i := range parts {
		nested.WriteString("/" + strings.Join(parts[:i+1], "-") + ".slice")
	}
	return nested.String()
}
