package forecast

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// largeCluster has 30 pods a node, in workloads of 1 to 30 replicas with requests of their own, and with
// node pools, taints, affinity, host ports, local volumes and budgets. spare gives a node's free millicores.
func largeCluster(nodes int, spare func(random *rand.Rand) int64) Snapshot {
	const podsEach, poolSize = 30, 25
	random, names := rand.New(rand.NewPCG(1, 1)), make([]string, nodes)
	for i := range names {
		names[i] = fmt.Sprint("node", i)
	}
	c := newCluster(names...)
	for i, node := range c.Nodes {
		node.Labels[byZone], node.Labels["pool"] = fmt.Sprint("zone", i%5), fmt.Sprint("pool", i/poolSize)
		if i/poolSize%10 == 0 {
			node.Spec.Taints = []corev1.Taint{{Key: "pool", Value: node.Labels["pool"], Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	used := make([]int64, nodes)
	for w, left := 0, nodes*podsEach; left > 0; w++ {
		name, namespace, millicores := fmt.Sprint("app", w), fmt.Sprint("team", max(0, w%(nodes/5)-nodes/20)), int64(10+random.IntN(1500))
		replicas, first, stride := min(left, 1+random.IntN(30)), random.IntN(nodes), 1+random.IntN(7)
		options := []option{func(p *corev1.Pod) { p.Namespace = namespace }, cpu(fmt.Sprint(millicores, "m")), needing("memory", fmt.Sprint(64+random.IntN(4000), "Mi"))}
		pooled := false
		switch kind := random.IntN(20); {
		case kind < 5:
			options = append(options, avoiding(name, byHost))
		case kind < 6:
			options, replicas, stride = append(options, avoiding(name, byZone)), min(replicas, 5), 1
		case kind < 7:
			options = append(options, beside(fmt.Sprint("app", w), byZone))
		case kind < 9:
			options = append(options, c.local)
		case kind < 10:
			options = append(options, port("", int32(1000+w%2000)))
		case kind < 15:
			pooled = true
		}
		for i := range replicas {
			at := (first + i*stride) % nodes
			if pooled {
				at = first/poolSize*poolSize + random.IntN(poolSize)
			}
			p := c.pod(fmt.Sprint(name, "-", i), names[at], options...)
			if pooled {
				selecting("pool", c.Nodes[at].Labels["pool"])(p)
			}
			if len(c.Nodes[at].Spec.Taints) > 0 {
				p.Spec.Tolerations = []corev1.Toleration{{Key: "pool", Value: c.Nodes[at].Labels["pool"]}}
			}
			used[at] += millicores
		}
		if left -= replicas; w%3 == 0 {
			c.budget(name, int32(max(1, replicas-1)), int32(replicas), int32(replicas)).Namespace = namespace
		}
	}
	for i, node := range c.Nodes {
		node.Status.Allocatable["cpu"] = *resource.NewMilliQuantity(used[i]+spare(random), resource.DecimalSI)
		node.Status.Allocatable["memory"] = resource.MustParse("128Gi")
	}
	return c.Snapshot
}

// BenchmarkEveryNode also reports the share of pods that are called homeless, and the memory held beside the snapshot.
func BenchmarkEveryNode(b *testing.B) {
	for _, load := range []struct {
		name  string
		spare func(*rand.Rand) int64
	}{
		{"roomy", func(r *rand.Rand) int64 { return r.Int64N(16000) }},
		{"tight", func(r *rand.Rand) int64 { return r.Int64N(1500) }},
		{"full", func(r *rand.Rand) int64 { return r.Int64N(20) + r.Int64N(250)/249*3000 }},
	} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d", load.name, nodes), func(b *testing.B) {
				s := largeCluster(nodes, load.spare)
				before, homeless := liveHeap(), 0
				var f *Forecaster
				b.ReportAllocs()
				for b.Loop() {
					f, homeless = New(s), 0
					for _, node := range s.Nodes {
						d := f.Node(node.Name)
						d.EvictionFindings()
						d.CapacityFindings()
						homeless += len(d.Homeless)
					}
				}
				b.ReportMetric(liveHeap()-before, "MiB-held")
				b.ReportMetric(before, "MiB-snapshot")
				b.ReportMetric(100*float64(homeless)/float64(len(f.pods.of)), "%homeless")
			})
		}
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
