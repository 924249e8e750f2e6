package eviction

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"nodelift/internal/finding"
)

var allocatableResources = []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceCPU, corev1.ResourceEphemeralStorage}

// cpuset.Parse spells out every CPU of a range.
var hugeCPUNumber = regexp.MustCompile(`\d{6}`)

func (r *review) reservedCPUCount() (count int, ok bool) {
	if hugeCPUNumber.MatchString(r.text(reservedCPUs)) {
		return 0, false
	}
	cpus, err := cpuset.Parse(r.text(reservedCPUs))
	return cpus.Size(), err == nil
}

func (r *review) checkReservedCPUs() {
	count, ok := r.reservedCPUCount()
	if capacity, known := r.node.capacity("cpu"); !ok || known && float64(count) > capacity {
		r.refuse(reservedCPUs, "%q is not a list of this node's CPUs, such as 0-1", r.text(reservedCPUs))
		delete(r.values, reservedCPUs)
		return
	}
	for _, k := range []key{kubeCgroup, systemCgroup} {
		if count > 0 && r.text(k) != "" {
			r.refuse(k, "it cannot go together with %s", r.name(reservedCPUs))
			delete(r.values, k)
		}
	}
}

// checkEnforcement repairs by enforcing less, which leaves the reservations themselves in place.
func (r *review) checkEnforcement() {
	options := r.enforced()
	if _, set := r.values[enforce]; !set && r.node.in(enforcesOnPodsByDefault) {
		options = []string{"pods"}
	}
	kept := []string{}
	for _, option := range options {
		if why := r.enforcementFault(option, options, kept); why != "" {
			r.refuse(enforce, "%q %s", option, why)
		} else {
			kept = append(kept, option)
		}
	}
	if len(kept) == len(options) {
		return
	}
	r.values[enforce] = value{list: kept}
	if len(kept) == 0 && !r.noQOSCgroups && !slices.Contains(options, "none") {
		r.values[enforce] = value{list: []string{"pods"}}
	}
}

func (r *review) enforcementFault(option string, all, earlier []string) string {
	known := r.node.known(enforcements)
	reservation, limits := reservationOf(option)
	repeats := func(other string) bool {
		return strings.TrimSuffix(other, compressible) == strings.TrimSuffix(option, compressible)
	}
	switch {
	case !slices.Contains(known, option):
		return "is not one of " + strings.Join(known, ", ")
	case option == "none" && len(all) > 1:
		return "must stand alone"
	case r.noQOSCgroups && (option != "none" || !r.node.in(noneNeedsNoCgroups)):
		return "needs the QoS cgroups, which are switched off"
	case r.node.in(refusesEnforcingTwice) && slices.ContainsFunc(earlier, repeats):
		return "is enforced already"
	case !limits:
		return ""
	case r.text(cgroupOf[reservation]) == "":
		return "needs " + r.name(cgroupOf[reservation])
	case len(r.tables[reservation]) == 0:
		return "needs a reservation in " + r.name(reservation)
	case slices.Contains(r.node.MissingCgroups, r.cgroupPath(reservation)):
		return "needs the cgroup " + r.cgroupPath(reservation) + ", which does not exist"
	}
	return ""
}

// ledger is how one resource of the node is shared out.
type ledger struct{ capacity, kube, system, threshold float64 }

func (l ledger) left() float64 { return l.capacity - l.kube - l.system - l.threshold }

// exceeded allows for the rounding of floats, but not for a thousandth of a CPU.
func (l ledger) exceeded() bool { return l.left() < -1e-6 }

func (r *review) ledger(name corev1.ResourceName) (l ledger, known bool) {
	l.capacity, known = r.node.capacity(string(name))
	kube, _ := parseAmount(r.tables[kubeReserved][string(name)])
	system, _ := parseAmount(r.tables[systemReserved][string(name)])
	l.kube, l.system = kube.number, system.number
	if count, _ := r.reservedCPUCount(); count > 0 && name == corev1.ResourceCPU {
		l.kube, l.system = 0, float64(count)
	}
	if signal, watched := signalOf[name]; watched && !r.allocatableIgnoresEviction {
		level, _ := r.node.level(signal, r.tables[hard][signal])
		l.threshold = level.number
	}
	return l, known
}

// checkCapacity cuts back each part that takes more than a quarter of the node, which at least one must.
func (r *review) checkCapacity() {
	for _, resource := range allocatableResources {
		l, known := r.ledger(resource)
		if !known || !l.exceeded() {
			continue
		}
		name, signal := string(resource), signalOf[resource]
		var cut []key
		for k, reserved := range map[key]float64{kubeReserved: l.kube, systemReserved: l.system} {
			if reserved > l.capacity/4 {
				r.tables[k][name], cut = fairShare(name, l.capacity), append(cut, k)
			}
		}
		if l.threshold > l.capacity/4 {
			r.tables[hard][signal], cut = r.node.defaults()[signal], append(cut, hard)
		}
		severity, summary := finding.Blocker, "the kubelet would refuse to set aside more than the node has"
		if !r.node.in(checksCapacity) {
			severity, summary = finding.Warning, "more is set aside than the node has, so no pod fits"
		}
		r.record(severity, summary, fmt.Sprintf("%s is short by %s", name, show(name, -l.left())), cut...)
	}
}

// unreserved spares a kubeadm node that leaves memory eviction alone: reserving nothing is how kubeadm sets it up.
func (r *review) unreserved() []finding.Finding {
	l, known := r.ledger(corev1.ResourceMemory)
	tuned := r.tables[soft][memoryAvailable] != "" || r.tables[hard][memoryAvailable] != r.node.defaults()[memoryAvailable]
	if l.kube+l.system > 0 || !r.openShift && !tuned {
		return nil
	}
	suggested := table{"memory": "1Gi"}
	if known {
		suggested["memory"] = fairShare("memory", l.capacity)
	}
	if cpus, known := r.node.capacity("cpu"); known {
		suggested["cpu"] = fairShare("cpu", cpus)
	}
	for name, written := range r.tables[systemReserved] {
		if name != "memory" {
			suggested[name] = written
		}
	}
	reserving := Settings{values: map[key]value{systemReserved: {table: suggested}}, openShift: r.openShift, overridden: r.overridden}
	return []finding.Finding{{
		Severity: finding.Warning,
		Summary:  "no memory is reserved for the system",
		Evidence: "Pods may be given the memory that the kubelet, the container runtime and sshd need.",
		Remedy:   "Reserve what the host uses without pods. To start from:\n" + reserving.remedy(Settings{}),
	}}
}

// figures sets out the node's capacity, reservations, allocatable and thresholds.
func (r *review) figures() string {
	var lines []string
	for _, resource := range allocatableResources {
		l, known := r.ledger(resource)
		if !known {
			continue
		}
		name, left := string(resource), l.left()
		line := fmt.Sprintf("%s: capacity %s - kube-reserved %s - system-reserved %s", name, show(name, l.capacity), show(name, l.kube), show(name, l.system))
		if resource != corev1.ResourceCPU {
			line += " - hard threshold " + show(name, l.threshold)
		}
		if huge := r.node.hugePages(); huge > 0 && resource == corev1.ResourceMemory {
			line, left = line+" - huge pages "+show(name, huge), left-huge
		}
		lines = append(lines, line+" = allocatable "+show(name, max(left, 0)))
	}
	for _, k := range []key{hard, soft} {
		var levels []string
		for _, signal := range r.tables[k].names() {
			levels = append(levels, signal+"<"+r.node.describe(signal, r.tables[k][signal]))
		}
		if len(levels) > 0 {
			lines = append(lines, strings.TrimPrefix(k.flag, "eviction-")+": "+strings.Join(levels, ", "))
		}
	}
	return strings.Join(lines, "\n")
}

func (n Node) hugePages() (bytes float64) {
	for name, quantity := range n.Capacity {
		if strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			bytes += quantity.AsApproximateFloat64()
		}
	}
	return bytes
}
