package forecast

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/version"
)

const (
	byHost = corev1.LabelHostname
	byZone = corev1.LabelTopologyZone

	room      = "ok: the other nodes have room for its pods"
	down      = "warning: pods would stay down until the node is back"
	maybeDown = "warning: pods may stay down until the node is back"
	lost      = "blocker: evicted pods could not start again anywhere"
	neverEnds = "blocker: the drain would never end: a budget waits for a pod that cannot start"
	mayStall  = "warning: the drain may stall: a budget waits for a pod that may not start"
	lingers   = "warning: evicted pods may not go away"
)

// scenario drains the node a, of a, b and c.
type scenario struct {
	name  string
	build func(c *cluster)
	stuck bool
	want  []string
	// says is in the findings' evidence or remedies.
	says []string
}

func run(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			c := newCluster("a", "b", "c")
			s.build(c)
			forecaster := New(c.Snapshot)
			forecaster.Node("b") // which must leave no trace
			d := forecaster.Node("a")
			var summaries []string
			var text strings.Builder
			for _, f := range append(d.EvictionFindings(), d.CapacityFindings()...) {
				summaries = append(summaries, fmt.Sprintf("%s: %s", f.Severity, f.Summary))
				fmt.Fprintf(&text, "%s\n%s\n", f.Evidence, f.Remedy)
			}
			if diff := cmp.Diff(s.want, summaries); diff != "" || d.Drainable() == s.stuck {
				t.Errorf("drainable: %t\n%s%s", d.Drainable(), diff, &text)
			}
			for _, part := range s.says {
				if !strings.Contains(text.String(), part) {
					t.Errorf("%q is missing from:\n%s", part, &text)
				}
			}
		})
	}
}

func fill(c *cluster, b, cCPU string) {
	c.pod("fill-1", "b", cpu(b))
	c.pod("fill-2", "c", cpu(cCPU))
}

func TestRoom(t *testing.T) {
	run(t, []scenario{
		{name: "an ordinary cluster", want: []string{room}, says: []string{"shop/scratch has no Ready replica while its only one moves"}, build: func(c *cluster) {
			c.pod("db-0", "b", c.local)
			c.pod("ingress-1", "a", port("", 80))
			c.pod("ingress-2", "b", port("", 80))
			c.pod("scratch-1", "a", cpu("1"))
			c.pod("agent-1", "a", ownedBy("DaemonSet"), selecting(byHost, "a"))
			c.budget("ingress", 1, 2, 2)
		}},
		{name: "an empty node", want: []string{"ok: no pod has to move"}, build: func(*cluster) {}},
		{name: "an exact fit", want: []string{room}, build: func(c *cluster) { fill(c, "3", "4"); c.pod("web-1", "a", cpu("1")) }},
		{name: "a millicore short", want: []string{down}, build: func(c *cluster) { fill(c, "3001m", "4"); c.pod("web-1", "a", cpu("1")) },
			says: []string{"shop/web-1 has nowhere to go: 2 nodes without 1 cpu to spare", "shop/web has no Ready replica until the node is back", "kubectl -n shop edit deployment/web"}},
		{name: "finished and stopping pods take no room", want: []string{room}, build: func(c *cluster) {
			c.pod("job-1", "b", cpu("4")).Status.Phase = corev1.PodSucceeded
			c.pod("old-1", "c", cpu("4")).DeletionTimestamp = &metav1.Time{}
			c.pod("web-1", "a", cpu("4"))
			c.pod("api-1", "a", cpu("4"))
		}},
		{name: "a shrinking pod still takes its old room", want: []string{down}, build: func(c *cluster) {
			fill(c, "0", "4")
			status := &c.pod("big-1", "b", cpu("1")).Status
			status.Conditions = append(status.Conditions, corev1.PodCondition{Type: corev1.PodResizeInProgress})
			status.ContainerStatuses = []corev1.ContainerStatus{{Resources: &corev1.ResourceRequirements{Requests: c.Nodes[1].Status.Allocatable}}}
			c.pod("web-1", "a", cpu("1"))
		}},
		{name: "a nominated pod takes room", want: []string{down}, build: func(c *cluster) {
			fill(c, "0", "4")
			c.pod("vip-1", "", cpu("4"), unready).Status.NominatedNodeName = "b"
			c.pod("web-1", "a", cpu("1"))
		}},
		{name: "a small pod may take the only place of a large one", want: []string{maybeDown}, says: []string{"shop/large-1 fits only on b"}, build: func(c *cluster) {
			fill(c, "2", "3")
			c.pod("large-1", "a", cpu("2"))
			c.pod("small-1", "a", cpu("1"))
		}},
		{name: "a taint", want: []string{down}, says: []string{"1 node cordoned, not Ready or under pressure, 1 node with a taint"}, build: func(c *cluster) {
			c.Nodes[1].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
			c.Nodes[2].Spec.Unschedulable = true
			c.pod("web-1", "a")
		}},
		{name: "a tolerated taint", want: []string{room}, build: func(c *cluster) {
			c.Nodes[1].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}, {Key: "slow", Effect: corev1.TaintEffectPreferNoSchedule}}
			c.pod("web-1", "a", selecting(byHost, "b")).Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
		}},
		{name: "the only infra node", want: []string{down}, says: []string{"kubectl label node NODE region=infra"}, build: func(c *cluster) {
			c.Nodes[0].Labels["region"] = "infra"
			c.pod("router-1", "a", selecting("region", "infra"))
		}},
		{name: "host ports", want: []string{down}, says: []string{"2 nodes with host port 80/TCP taken"}, build: func(c *cluster) {
			c.pod("ingress-1", "a", port("10.0.0.1", 80))
			c.pod("ingress-2", "b", port("0.0.0.0", 80))
			c.pod("ingress-3", "c", port("10.0.0.1", 80))
		}},
		{name: "a host port on another address", want: []string{room}, build: func(c *cluster) {
			c.pod("ingress-1", "a", port("10.0.0.1", 80), selecting(byHost, "b"))
			c.pod("other-1", "b", port("10.0.0.2", 80))
		}},
		{name: "a local volume", want: []string{down}, says: []string{"out of reach of its volume pv-db-0"}, build: func(c *cluster) { c.pod("db-0", "a", c.local) }},
		{name: "a pod that may preempt others", want: []string{maybeDown}, says: []string{"not modelled for shop/dns-1: preemption"}, build: func(c *cluster) {
			fill(c, "4", "4")
			c.pod("dns-1", "a", cpu("1")).Spec.Priority = new(int32(1000))
		}},
		{name: "what is not modelled is named", want: []string{room + " (not modelled: a resource that its node does not advertise, topology spread)"}, build: func(c *cluster) {
			c.pod("web-1", "a", needing("example.com/licence", "1")).Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{WhenUnsatisfiable: corev1.DoNotSchedule}}
		}},
	})
}

func TestAffinity(t *testing.T) {
	run(t, []scenario{
		{name: "one replica on each node", want: []string{down}, says: []string{`anti-affinity to "app=web" by kubernetes.io/hostname`}, build: func(c *cluster) {
			for i, node := range c.Nodes {
				c.pod(fmt.Sprint("web-", i), node.Name, avoiding("web", byHost))
			}
		}},
		{name: "a replica frees its own zone", want: []string{room}, build: func(c *cluster) {
			c.zones("x", "x", "y")
			c.pod("web-1", "a", avoiding("web", byZone))
			c.pod("web-2", "c", avoiding("web", byZone))
		}},
		{name: "a waiting pod may take the freed zone", want: []string{maybeDown}, build: func(c *cluster) {
			c.zones("x", "x", "x")
			c.pod("web-1", "a")
			c.pod("loner-1", "", avoiding("web", byZone), unready)
		}},
		{name: "another pod's anti-affinity", want: []string{down}, says: []string{"other pods' anti-affinity"}, build: func(c *cluster) {
			c.zones("x", "y", "y")
			c.pod("web-1", "a")
			c.pod("loner-1", "b", avoiding("web", byZone))
		}},
		{name: "anti-affinity keeps to its namespace", want: []string{room}, build: func(c *cluster) {
			c.zones("x", "y", "y")
			c.pod("web-1", "a")
			c.pod("loner-1", "b", avoiding("web", byZone)).Namespace = "other"
		}},
		{name: "affinity to a pod that stays", want: []string{down}, says: []string{`its affinity to "app=agent"`}, build: func(c *cluster) {
			c.pod("agent-1", "a", ownedBy("DaemonSet"))
			c.pod("web-1", "a", beside("agent", byHost))
		}},
		{name: "a pod follows another", want: []string{room}, build: func(c *cluster) {
			c.pod("web-1", "a", beside("cache", byHost), cpu("2"))
			c.pod("cache-1", "a", cpu("2"))
		}},
		{name: "a pod may find no room to follow", want: []string{maybeDown}, says: []string{"must run beside pods that leave too"}, build: func(c *cluster) {
			fill(c, "0", "1")
			c.pod("web-1", "a", beside("cache", byHost), cpu("2"))
			c.pod("cache-1", "a", cpu("2"))
		}},
		{name: "the first of a group goes anywhere", want: []string{room}, build: func(c *cluster) { c.pod("web-1", "a", beside("web", byHost)) }},
	})
}

func TestBudgets(t *testing.T) {
	two := func(c *cluster, options ...option) {
		c.pod("web-0", "a", options...)
		c.pod("web-1", "a", options...)
	}
	run(t, []scenario{
		{name: "never", stuck: true, want: []string{"blocker: a disruption budget would never let a pod go", room}, says: []string{"kubectl -n shop scale deployment/web --replicas=2"},
			build: func(c *cluster) { c.pod("web-1", "a"); c.budget("web", 1, 1, 1) }},
		{name: "not now", stuck: true, want: []string{"warning: a disruption budget is used up for now", room},
			build: func(c *cluster) { c.pod("web-1", "a"); c.pod("web-2", "b", unready); c.budget("web", 1, 1, 2) }},
		{name: "one after the other", want: []string{room}, build: func(c *cluster) { two(c); c.budget("web", 1, 2, 2) }},
		{name: "the first cannot start", stuck: true, want: []string{neverEnds, down}, says: []string{"shop/web lets 1 of its 2 pods here go", "kubectl -n shop edit pdb web"},
			build: func(c *cluster) { two(c, c.local); c.budget("web", 1, 2, 2) }},
		{name: "only the last cannot start", want: []string{down}, build: func(c *cluster) { fill(c, "3", "4"); two(c, cpu("1")); c.budget("web", 1, 2, 2) }},
		{name: "the second of three cannot start", stuck: true, want: []string{neverEnds, down},
			build: func(c *cluster) {
				fill(c, "3", "4")
				two(c, cpu("1"))
				c.pod("web-2", "a", cpu("1"))
				c.budget("web", 2, 3, 3)
			}},
		{name: "it depends on which goes first", stuck: true, want: []string{mayStall, down},
			build: func(c *cluster) {
				c.pod("web-0", "a")
				c.pod("web-1", "a", selecting(byHost, "a"))
				c.budget("web", 1, 2, 2)
			}},
		{name: "it depends on a sick pod", stuck: true, want: []string{mayStall, down},
			build: func(c *cluster) { two(c, c.local); c.pod("web-2", "b", unready, c.local); c.budget("web", 1, 2, 3) }},
		{name: "bare pods give nothing back", stuck: true, want: []string{neverEnds, room}, build: func(c *cluster) { two(c, bare); c.budget("web", 1, 2, 2) }},
		{name: "a replacement that is not forecast", want: []string{"warning: the drain waits for replacements whose placement is not forecast", room + " (not modelled: a scheduler of its own)"},
			build: func(c *cluster) {
				two(c, func(p *corev1.Pod) { p.Spec.SchedulerName = "other" })
				c.budget("web", 1, 2, 2)
			}},
		{name: "no budget, but they take turns", want: []string{room}, build: func(c *cluster) { two(c) }},
		{name: "no budget, and an unknown controller", want: []string{"warning: all replicas of a workload would stop at once", room}, says: []string{"shop/web has all its 2 Ready replicas"},
			build: func(c *cluster) { two(c, ownedBy("Cluster")) }},
	})
}

func TestTheWayBack(t *testing.T) {
	run(t, []scenario{
		{name: "the label has gone", want: []string{lost}, says: []string{"kubectl label node a disk=ssd"}, build: func(c *cluster) { c.pod("web-1", "a", selecting("disk", "ssd")) }},
		{name: "it was not Ready before", want: []string{down}, build: func(c *cluster) { c.pod("web-1", "a", selecting("disk", "ssd"), unready) }},
		{name: "a later taint", want: []string{lost}, says: []string{"kubectl taint node a old:NoSchedule-"}, build: func(c *cluster) {
			c.Nodes[0].Spec.Taints = []corev1.Taint{{Key: "old", Effect: corev1.TaintEffectNoSchedule}}
			c.pod("db-0", "a", c.local)
		}},
		{name: "the operator's cordon", want: []string{lost}, says: []string{"kubectl uncordon a"},
			build: func(c *cluster) { c.Nodes[0].Spec.Unschedulable = true; c.pod("db-0", "a", c.local) }},
		{name: "an earlier run's cordon", want: []string{down}, build: func(c *cluster) {
			c.Nodes[0].Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}}
			c.Reopening = []string{"a"}
			c.pod("db-0", "a", c.local)
		}},
		{name: "a StatefulSet with a sick first pod", want: []string{"warning: evicted pods may not start again anywhere"}, says: []string{"describe statefulset/db"},
			build: func(c *cluster) {
				c.pod("db-0", "b", ownedBy("StatefulSet"), unready)
				c.pod("db-1", "a", ownedBy("StatefulSet"))
			}},
	})
}

func TestPodsThatAreSlowToGo(t *testing.T) {
	stopping := func(c *cluster, since time.Duration) {
		c.Now = time.Unix(1e9, 0)
		p := c.pod("web-1", "a")
		p.DeletionTimestamp, p.Finalizers = &metav1.Time{Time: c.Now.Add(-since)}, []string{"example.com/keep"}
	}
	run(t, []scenario{
		{name: "just stopping", want: []string{room + " (not modelled: finalizers)"}, build: func(c *cluster) { stopping(c, time.Second) }},
		{name: "overdue", stuck: true, want: []string{lingers, room + " (not modelled: finalizers)"}, says: []string{"1h0m0s ago (finalizers: example.com/keep)"},
			build: func(c *cluster) { stopping(c, time.Hour) }},
		{name: "no kubelet", stuck: true, want: []string{lingers, room}, build: func(c *cluster) { c.Nodes[0].Status.Conditions = nil; c.pod("web-1", "a") }},
		{name: "tolerates the cordon", stuck: true, want: []string{lingers, room},
			build: func(c *cluster) {
				c.pod("web-1", "a").Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			}},
		{name: "a long grace period", want: []string{"warning: a long grace period may slow the drain", room}, says: []string{"2h0m0s, of shop/db-1"}, build: func(c *cluster) {
			c.pod("db-1", "a").Spec.TerminationGracePeriodSeconds = new(int64(7200))
			c.pod("web-1", "a").Spec.TerminationGracePeriodSeconds = new(int64(30))
		}},
	})
}

func TestObjectsOfOldServers(t *testing.T) {
	old := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) { c.Server = version.New(1, 7); build(c) }
	}
	pressed := func(c *cluster, qos corev1.PodQOSClass) {
		for i, kind := range []corev1.NodeConditionType{corev1.NodeDiskPressure, corev1.NodeMemoryPressure} {
			c.Nodes[i+1].Status.Conditions = append(c.Nodes[i+1].Status.Conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionTrue})
		}
		c.pod("web-1", "a").Status.QOSClass = qos
	}
	run(t, []scenario{
		{name: "pressure keeps best-effort pods away", want: []string{down}, build: old(func(c *cluster) { pressed(c, corev1.PodQOSBestEffort) })},
		{name: "memory pressure admits the rest", want: []string{room}, build: old(func(c *cluster) { pressed(c, corev1.PodQOSBurstable) })},
		{name: "no toleration gets past a cordon", want: []string{room},
			build: old(func(c *cluster) {
				c.pod("web-1", "a").Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			})},
		{name: "a local volume by annotation", want: []string{down}, build: old(func(c *cluster) {
			c.pod("db-0", "a", c.mounting(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{alphaAffinity: `{"requiredDuringSchedulingIgnoredDuringExecution":
				{"nodeSelectorTerms": [{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["a"]}]}]}}`}}}))
		})},
		{name: "a zonal volume by label", want: []string{down}, build: old(func(c *cluster) {
			for i, zone := range []string{"x", "y", "y"} {
				c.Nodes[i].Labels[corev1.LabelFailureDomainBetaZone] = zone
			}
			c.pod("db-0", "a", c.mounting(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelFailureDomainBetaZone: "x__z"}}}))
		})},
		{name: "an owner by annotation", want: []string{down}, says: []string{"edit 'deploymentconfig/we b'"}, build: old(func(c *cluster) {
			fill(c, "4", "4")
			c.pod("web-1", "a", bare, cpu("1")).Annotations = map[string]string{
				"kubernetes.io/created-by": `{"reference": {"kind": "ReplicationController", "name": "web-3"}}`, "openshift.io/deployment-config.name": "we b",
			}
		})},
	})
}
