package fleet

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/control"
)

var healthyConditions = []corev1.NodeCondition{
	{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
	{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
	{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"},
}

// describe returns the part of the status that a kubelet works out when it starts.
func (h *Host) describe(k *Kubelet) *corev1.NodeStatus {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("4"),
		corev1.ResourcePods:   resource.MustParse("250"),
		corev1.ResourceMemory: *resource.NewQuantity(int64(h.MemoryGiB)<<30, resource.BinarySI),
	}
	allocatable := capacity.DeepCopy()
	for _, reserved := range k.Reserved {
		for name, left := range allocatable {
			if amount, err := resource.ParseQuantity(reserved[string(name)]); err == nil {
				left.Sub(amount)
				allocatable[name] = left
			}
		}
	}
	return &corev1.NodeStatus{
		Capacity: capacity, Allocatable: allocatable,
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: h.IP.String()}, {Type: corev1.NodeHostName, Address: h.Name}},
		NodeInfo: corev1.NodeSystemInfo{
			MachineID:      strings.TrimSpace(h.Files.Text("/etc/machine-id")),
			BootID:         strings.TrimSpace(h.Files.Text("/proc/sys/kernel/random/boot_id")),
			KubeletVersion: k.Version, ContainerRuntimeVersion: h.Runtime,
			OSImage: h.OS.Image, KernelVersion: h.Kernel(), OperatingSystem: "linux", Architecture: "amd64",
		},
	}
}

// postStatus is a heartbeat, which brings the description along if there is one.
func (h *Host) postStatus(description *corev1.NodeStatus) {
	h.fleet.Store.Nodes.Edit("", h.Name, func(node *corev1.Node) {
		before, now := node.Status.Conditions, api.Now()
		if description != nil {
			node.Status = *description
		}
		node.Status.Conditions = nil
		for i, condition := range healthyConditions {
			if condition.Type == corev1.NodeMemoryPressure && h.pressure.Load() {
				condition.Status, condition.Reason, condition.Message = corev1.ConditionTrue, "KubeletHasInsufficientMemory", "kubelet has insufficient memory available"
			}
			condition.LastHeartbeatTime, condition.LastTransitionTime = now, now
			if before == nil {
				condition.LastTransitionTime = metav1.NewTime(h.Booted()).Rfc3339Copy()
			} else if before[i].Status == condition.Status {
				condition.LastTransitionTime = before[i].LastTransitionTime
			}
			node.Status.Conditions = append(node.Status.Conditions, condition)
		}
	})
}

// SetMemoryPressure has the kubelet report that from now on, with the event of the change.
func (h *Host) SetMemoryPressure(on bool) error {
	if h.pressure.Swap(on) == on {
		return nil
	}
	if h.fleet.KubeletUp(h.Name) {
		h.postStatus(nil)
	}
	reason := "NodeHasSufficientMemory"
	if on {
		reason = "NodeHasInsufficientMemory"
	}
	return h.AddEvent(reason, "Node "+h.Name+" status is now: "+reason, time.Now())
}

// AddEvent records an event of the kubelet about its Node.
func (h *Host) AddEvent(reason, message string, at time.Time) error {
	when, kind := metav1.NewTime(at).Rfc3339Copy(), corev1.EventTypeWarning
	if strings.HasPrefix(reason, "Node") {
		kind = corev1.EventTypeNormal
	}
	_, err := h.fleet.Store.Events.Create(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: h.Name + "."},
		InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: h.Name},
		Source:         corev1.EventSource{Component: "kubelet", Host: h.Name},
		Reason:         reason, Message: message, Type: kind, Count: 1, FirstTimestamp: when, LastTimestamp: when,
	})
	return err
}

// LeaveSilent gives the Node the last status of a kubelet that has been gone for long.
func (h *Host) LeaveSilent(last *Kubelet) {
	h.postStatus(h.describe(last))
	h.fleet.Store.Nodes.Edit("", h.Name, control.MarkSilent)
}
