//go:build components

package controlplane

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/finding"
	"nodelift/internal/forecast"
)

const (
	sampleClusters = "30"
	sideBySide     = 12
	drainsEach     = 2
)

// score counts the outcomes of the comparison, by name.
type score struct {
	mu     sync.Mutex
	counts map[string]int
}

func (s *score) count(name string, happened bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := s.counts[name]
	if happened {
		count++
	}
	s.counts[name] = count // a zero is worth showing
}

func TestForecastAgreesWithRealDrains(t *testing.T) {
	clusters, err := strconv.ParseUint(cmp.Or(os.Getenv("NODELIFT_FORECAST_CLUSTERS"), sampleClusters), 10, 32)
	must(t, err)
	plane := Start(t, "1.33.4")
	plane.StartControllers(t)
	plane.StartScheduler(t)

	s := &score{counts: map[string]int{}}
	var running errgroup.Group
	running.SetLimit(sideBySide)
	for seed := range clusters {
		running.Go(func() error {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				c := randomCluster(t, plane, seed)
				for _, i := range c.random.Perm(len(c.nodes))[:drainsEach] {
					c.compare(c.nodes[i], s)
					c.cordon(c.nodes[i], false)
				}
			})
			return nil
		})
	}
	_ = running.Wait() // the subtests report for themselves
	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		t.Logf("%4d %s", s.counts[name], name)
	}
	// A forecast that cried wolf every time would pass all the other tests. The few extra are for small samples.
	if alarms, drains := s.counts["drain: false alarms"], s.counts["drains"]; alarms > drains/50+3 {
		t.Errorf("%d false alarms in %d drains", alarms, drains)
	}
}

func (c *cluster) snapshot(pods []*corev1.Pod) forecast.Snapshot {
	own := "?labelSelector=cluster%3D" + c.name
	s := forecast.Snapshot{
		Server: c.API.Version, Now: c.API.Now(), Budgets: c.budgets(), PodsOn: map[string][]*corev1.Pod{},
		Nodes:   List[corev1.Node](c.t, c.Plane, "/api/v1/nodes"+own),
		Volumes: List[corev1.PersistentVolume](c.t, c.Plane, "/api/v1/persistentvolumes"+own),
		Claims:  List[corev1.PersistentVolumeClaim](c.t, c.Plane, c.in("/api/v1", "persistentvolumeclaims")),
	}
	for _, pod := range pods {
		s.PodsOn[pod.Spec.NodeName] = append(s.PodsOn[pod.Spec.NodeName], pod)
	}
	return s
}

func (c *cluster) compare(node string, s *score) {
	before := c.settle()
	foreseen := forecast.New(c.snapshot(before)).Node(node)
	after, refusals := c.drain(node, before)
	story := fmt.Sprintf("%s\nbefore: %s\nafter: %s\nrefused: %q\nforecast: %+v", node, layout(before), layout(after), refusals,
		append(foreseen.EvictionFindings(), foreseen.CapacityFindings()...))

	ended := len(refusals) == 0
	s.count("drains", true)
	s.count("drain: stuck", !ended)
	s.count("drain: stuck, though no pod was held at the start", !ended && len(foreseen.Held) == 0)
	s.count("drain: false alarms", ended && !foreseen.Drainable())
	switch {
	case len(foreseen.Unmodelled) > 0:
		c.t.Errorf("the cluster should have only constraints that are modelled: %s", story)
	case !ended && foreseen.Drainable():
		c.t.Errorf("called drainable, but stuck: %s", story)
	case ended && finding.Count(foreseen.EvictionFindings(), finding.Blocker) > 0:
		c.t.Errorf("a blocker, but the drain ended: %s", story)
	case ended && !foreseen.Drainable():
		c.t.Logf("false alarm: %s", story)
	}
	if !ended {
		return
	}
	short := false
	for _, w := range c.workloads {
		var warned, certain int
		for _, trouble := range foreseen.Homeless {
			if w.owns(trouble.Pod) {
				if warned++; trouble.Certain {
					certain++
				}
			}
		}
		had, has := len(where(where(before, w.owns), bound)), len(where(where(after, w.owns), bound))
		if w.kind != "Pod" && (had-has > warned || certain > w.replicas-has) {
			c.t.Errorf("%s went from %d pods on nodes to %d, but %d were called homeless, %d for certain: %s", w.name, had, has, warned, certain, story)
		}
		short = short || (w.kind != "Pod" && has < had)
	}
	s.count("room: drains that left a pod without a node", short)
	s.count("room: false alarms", !short && len(foreseen.Homeless) > 0)
	if !short && len(foreseen.Homeless) > 0 {
		c.t.Logf("false alarm about room: %s", story)
	}
}

func layout(pods []*corev1.Pod) string {
	var places []string
	for _, pod := range pods {
		places = append(places, fmt.Sprintf("%s@%s(%s)", pod.Name, pod.Spec.NodeName, condition(pod, corev1.PodReady)))
	}
	return strings.Join(places, " ")
}
