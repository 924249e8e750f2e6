package forecast

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type size struct{ cpu, memory int }

// leftOver tries every order and every placement, and returns the fewest and the most pods that find no room.
func leftOver(free, pods []size) (fewest, most int) {
	fewest, stuck := len(pods), true
	for i, p := range pods {
		for j, f := range free {
			if p.cpu <= f.cpu && p.memory <= f.memory {
				free[j] = size{f.cpu - p.cpu, f.memory - p.memory}
				low, high := leftOver(free, slices.Delete(slices.Clone(pods), i, i+1))
				free[j], fewest, most, stuck = f, min(fewest, low), max(most, high), false
			}
		}
	}
	if stuck {
		return len(pods), len(pods)
	}
	return fewest, most
}

func TestRoomAgreesWithTryingEveryPlacement(t *testing.T) {
	for seed := range uint64(1500) {
		random, c := rand.New(rand.NewPCG(seed, 0)), newCluster("a", "b", "c", "d")
		add := func(name, node string, s size) {
			c.pod(name, node, cpu(fmt.Sprint(s.cpu*500, "m")), needing("memory", fmt.Sprint(s.memory, "Gi")))
		}
		var free, pods []size
		for _, node := range c.Nodes[1:] {
			used := size{random.IntN(7), random.IntN(7)}
			add("fill-"+node.Name, node.Name, used)
			free = append(free, size{8 - used.cpu, 8 - used.memory})
		}
		for i := range 2 + random.IntN(3) {
			pods = append(pods, size{random.IntN(4), random.IntN(4)})
			add(fmt.Sprint("web-", i), "a", pods[i])
		}
		d, certain := New(c.Snapshot).Node("a"), 0
		for _, trouble := range d.Homeless {
			if trouble.Certain {
				certain++
			}
		}
		if fewest, most := leftOver(free, pods); len(d.Homeless) < most || certain > fewest || (most == 0 && len(d.Homeless) > 0) {
			t.Errorf("%v into %v leaves %d to %d over, but %d are called homeless, %d for certain", pods, free, fewest, most, len(d.Homeless), certain)
		}
	}
}
