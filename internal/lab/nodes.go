package lab

import (
	"fmt"
	"slices"
)

const (
	// FromVersion is the Kubernetes version of the saved cluster.
	FromVersion = "1.32.3"
	// NextVersion is the next minor release in the guests' apt repository.
	NextVersion = "1.33.4"
	// LastVersion is the minor release after that.
	LastVersion = "1.34.3"
)

var versions = []string{FromVersion, NextVersion, LastVersion}

// subnet starts every address of the lab's /24.
const subnet = "192.168.77."

type node struct {
	Name         string
	ControlPlane bool
	Number       int // ends the IP address, the MAC address and the UUID
	// The size of an emulated guest. Containers share the machine.
	cpus, memoryMiB int
}

var (
	firstControlPlane  = node{Name: "cp1", ControlPlane: true, Number: 10, cpus: 2, memoryMiB: 3072}
	otherControlPlanes = []node{{Name: "cp2", ControlPlane: true, Number: 13}, {Name: "cp3", ControlPlane: true, Number: 14}}
	workerNodes        = []node{{Name: "w1", Number: 11, cpus: 1, memoryMiB: 1024}, {Name: "w2", Number: 12, cpus: 1, memoryMiB: 1024}}

	everyNode = slices.Concat([]node{firstControlPlane}, workerNodes, otherControlPlanes)
)

func (n node) Address() string { return fmt.Sprint(subnet, n.Number) }
func (n node) mac() string     { return fmt.Sprint("52:54:00:77:00:", n.Number) }
func (n node) tap() string     { return "tap-" + n.Name }
func (n node) disk() string    { return n.Name + ".qcow2" }

func nodeNamed(name string) (node, error) {
	i := slices.IndexFunc(everyNode, func(n node) bool { return n.Name == name })
	if i < 0 {
		return node{}, fmt.Errorf("no node %q: the lab has cp1, and w1 and w2 or cp2 and cp3", name)
	}
	return everyNode[i], nil
}
