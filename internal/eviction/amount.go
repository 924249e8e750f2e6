package eviction

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const mebibyte = 1 << 20

// amount is a threshold or a reservation: bytes, CPUs or a count, or else a fraction of capacity.
type amount struct {
	number  float64
	percent bool
}

// ParseQuantity works through every digit that an exponent stands for.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

func parseAmount(written string) (a amount, ok bool) {
	if strings.HasSuffix(written, "%") {
		// The kubelet's single precision shows in the allocatable that it reports.
		percent, err := strconv.ParseFloat(strings.TrimRight(written, "%"), 32)
		return amount{float64(float32(percent) / 100), true}, err == nil
	}
	if hugeExponent.MatchString(written) {
		return amount{}, false
	}
	quantity, err := resource.ParseQuantity(written)
	return amount{number: quantity.AsApproximateFloat64()}, err == nil
}

var sloppySize = regexp.MustCompile(`^(?i)(\d+(?:\.\d+)?) *([kmgt])i?b?$`)

// respell turns 500MB, 1gi and 100m into what was meant, and returns anything else trimmed.
func respell(name, written string) string {
	written = strings.Trim(written, " \t<>=")
	if match := sloppySize.FindStringSubmatch(written); match != nil && isSize(name) {
		return match[1] + strings.ToUpper(match[2]) + "i"
	}
	return written
}

// isSize reports whether a signal or resource is counted in bytes.
func isSize(name string) bool {
	return name != "cpu" && !strings.HasPrefix(name, "pid") && !strings.HasSuffix(name, ".inodesFree")
}

// signalOf names the hard threshold that comes off each resource's allocatable.
var signalOf = map[corev1.ResourceName]string{
	corev1.ResourceMemory:           memoryAvailable,
	corev1.ResourceEphemeralStorage: nodefsAvailable,
}

// capacity returns how much the node has of a resource, or of what a signal watches.
func (n Node) capacity(name string) (capacity float64, known bool) {
	for resourceName, quantity := range n.Capacity {
		if string(resourceName) == name || signalOf[resourceName] == name {
			return quantity.AsApproximateFloat64(), !quantity.IsZero()
		}
	}
	return 0, false
}

func (n Node) switchedOff(threshold string) bool {
	return n.in(percentSwitchesOff) && (threshold == "0%" || threshold == "100%")
}

// level resolves a threshold against the node's capacity. It stays a fraction where that is unknown.
func (n Node) level(signal, threshold string) (a amount, active bool) {
	a, ok := parseAmount(threshold)
	if !ok || n.switchedOff(threshold) {
		return amount{}, false
	}
	if capacity, known := n.capacity(signal); known && a.percent {
		return amount{number: math.Trunc(capacity * a.number)}, true
	}
	return a, true
}

// describe returns a threshold as written, with its bytes if they can be known.
func (n Node) describe(signal, threshold string) string {
	level, active := n.level(signal, threshold)
	switch {
	case n.switchedOff(threshold):
		return threshold + " (off)"
	case !active || level.percent || !isSize(signal):
		return threshold
	}
	return fmt.Sprintf("%s (%s)", threshold, show(signal, level.number))
}

// show returns a number of bytes exactly, and CPUs in thousandths.
func show(name string, number float64) string {
	if name == "cpu" {
		return fmt.Sprintf("%.0fm", number*1000)
	}
	return strconv.FormatFloat(math.Round(number*1000)/1000, 'f', -1, 64) + " bytes"
}

// fairShare is a reservation to start from: a sixteenth of capacity, up to one CPU or 4 GiB.
func fairShare(name string, capacity float64) string {
	if name == "cpu" {
		return show(name, min(capacity/16, 1))
	}
	return fmt.Sprintf("%.0fMi", min(capacity/16/mebibyte, 4096))
}
