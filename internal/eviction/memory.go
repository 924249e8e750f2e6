package eviction

import (
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/finding"
)

// Memory returns how the settings share out the node's memory, or nil if the node does not say how much it has.
func Memory(s Settings, node Node) *finding.Memory {
	r := newReview(s, node)
	l, known := r.ledger(corev1.ResourceMemory)
	if !known {
		return nil
	}
	bytes := func(amount float64) int64 { return int64(max(0, min(amount, l.capacity))) }
	threshold := func(k key) int64 {
		level, _ := node.level(memoryAvailable, r.tables[k][memoryAvailable])
		return bytes(level.number)
	}
	return &finding.Memory{
		Capacity: bytes(l.capacity), Reserved: bytes(l.kube + l.system + node.hugePages()), Allocatable: bytes(l.left() - node.hugePages()),
		Soft: threshold(soft), Hard: threshold(hard),
	}
}
