package forecast

import (
	"cmp"
	"fmt"
	"iter"

	corev1 "k8s.io/api/core/v1"
)

// hostPort is a port that a pod takes on its node. The address is empty for all addresses.
type hostPort struct {
	portNumber
	address string
}

type portNumber struct {
	protocol corev1.Protocol
	number   int32
}

func (p portNumber) String() string { return fmt.Sprintf("%d/%s", p.number, p.protocol) }

func (p hostPort) clashes(other hostPort) bool {
	return p.portNumber == other.portNumber && (p.address == other.address || p.address == "" || other.address == "")
}

func hostPorts(pod *corev1.Pod) (ports []hostPort) {
	for container := range lastingContainers(pod) {
		for _, port := range container.Ports {
			if port.HostIP == "0.0.0.0" {
				port.HostIP = ""
			}
			if port.HostPort > 0 {
				ports = append(ports, hostPort{portNumber{cmp.Or(port.Protocol, corev1.ProtocolTCP), port.HostPort}, port.HostIP})
			}
		}
	}
	return ports
}

// lastingContainers yields the containers that run for as long as the pod does, sidecars among them.
func lastingContainers(pod *corev1.Pod) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for i := range pod.Spec.InitContainers {
			c := &pod.Spec.InitContainers[i]
			if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways && !yield(c) {
				return
			}
		}
		for i := range pod.Spec.Containers {
			if !yield(&pod.Spec.Containers[i]) {
				return
			}
		}
	}
}
