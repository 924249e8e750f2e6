package lab

import "slices"

// Shape is which nodes make up the cluster, and how they run. The first one runs kubeadm init.
type Shape struct {
	nodes []node
	// emulated nodes are qemu guests, with a kernel of their own. The others are containers, at native speed.
	emulated bool
}

var (
	// Standard is one control plane and two workers, as emulated guests that can swap and reboot.
	Standard = Shape{nodes: append([]node{firstControlPlane}, workerNodes...), emulated: true}
	// Quick is the nodes of Standard as containers.
	Quick = Shape{nodes: Standard.nodes}
	// HighlyAvailable is three control planes with stacked etcd and no worker, as containers.
	HighlyAvailable = Shape{nodes: append([]node{firstControlPlane}, otherControlPlanes...)}
)

func (s Shape) controlPlanes() []node {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n node) bool { return !n.ControlPlane })
}

func (s Shape) workers() []node {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n node) bool { return n.ControlPlane })
}
