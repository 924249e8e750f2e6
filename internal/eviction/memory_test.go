package eviction

import (
	"testing"

	"nodelift/internal/finding"
)

func TestMemory(t *testing.T) {
	const gibibyte = 1 << 30
	tuned := arguments(`eviction-hard: ["memory.available<1Gi"], eviction-soft: ["memory.available<25%"], kube-reserved: ["memory=1Gi"], system-reserved: ["memory=2Gi"]`)
	same(t, &finding.Memory{Capacity: 16 * gibibyte, Reserved: 3 * gibibyte, Allocatable: 12 * gibibyte, Soft: 4 * gibibyte, Hard: gibibyte}, Memory(tuned, nodeAt(9)))
	same(t, &finding.Memory{Capacity: 16 * gibibyte, Allocatable: 16*gibibyte - 100*mebibyte, Hard: 100 * mebibyte}, Memory(Settings{}, nodeAt(33)))
	same(t, &finding.Memory{Capacity: 16 * gibibyte, Reserved: 16 * gibibyte, Hard: 100 * mebibyte}, Memory(fields(`kubeReserved: {memory: 1Ei}`), nodeAt(33)))
	same(t, (*finding.Memory)(nil), Memory(tuned, Node{}))
}
