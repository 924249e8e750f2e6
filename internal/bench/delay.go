//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
	"nodelift/internal/practice"
)

// overtaking is how much sooner than this process nodelift may hear of a change.
const overtaking = 100 * time.Millisecond

// stopwatch holds, by subject, when conditions came true and when the cluster got the calls that follow them.
type stopwatch struct {
	mu                sync.Mutex
	conditions, calls map[string][]time.Time
}

func (s *stopwatch) note(times map[string][]time.Time, subject string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	times[subject] = append(times[subject], time.Now())
}

func (s *stopwatch) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var delays []time.Duration
	for subject, times := range s.conditions {
		for _, at := range times {
			if i := slices.IndexFunc(s.calls[subject], at.Add(-overtaking).Before); i >= 0 {
				delays = append(delays, max(0, s.calls[subject][i].Sub(at)))
			}
		}
	}
	if slices.Sort(delays); len(delays) == 0 {
		return "nothing was seen"
	}
	percentile := func(p int) int64 { return delays[(len(delays)*p+99)/100-1].Milliseconds() }
	return fmt.Sprintf("median %d ms, 99th percentile %d ms, longest %d ms, of %d", percentile(50), percentile(99), percentile(100), len(delays))
}

// delay times two reactions: the next eviction once a budget allows it, and a host's next command once its last pod has gone.
func (b *bench) delay() error {
	if err := b.rehearse(2, rehearsal.timeEvictions); err != nil {
		return err
	}
	return b.rehearse(windowWorkers, rehearsal.timeDrains)
}

func (r rehearsal) timeEvictions() error {
	small := func(pod *corev1.PodTemplateSpec) { pod.Spec.Containers[0].Resources.Requests = nil }
	err := errors.Join(r.AddWorkload(practice.Workload{Namespace: "a", Name: "many", Replicas: 80, Customize: small}),
		r.AddBudget(practice.Budget{Namespace: "a", Name: "many", App: "many", MinAvailable: "79"}))
	if err != nil {
		return err
	}
	holds := func(m *kube.Mirror, node string) bool {
		budgets, _ := m.Budgets()
		pods, _ := m.Pods(kube.PodsOnNode(node))
		return budgets[0].Status.DisruptionsAllowed > 0 && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Namespace == "a" && kube.PodReady(pod) })
	}
	return r.timeReactions("a budget allows → the eviction, 1 node out", holds, func(call practice.Call) string {
		name, evicts := strings.CutSuffix(strings.TrimPrefix(call.What, "POST /api/v1/namespaces/a/pods/"), "/eviction")
		for _, pod := range r.Pods() {
			if evicts && call.After && pod.Name == name && pod.DeletionTimestamp != nil {
				return pod.Spec.NodeName
			}
		}
		return ""
	})
}

func (r rehearsal) timeDrains() error {
	holds := func(m *kube.Mirror, node string) bool {
		pods, _ := m.Pods(kube.PodsOnNode(node))
		return len(drain.Leaving(pods)) == 0
	}
	return r.timeReactions("the last pod has gone → the next command, 20 nodes out", holds, func(call practice.Call) string {
		if call.After {
			return ""
		}
		return call.Host
	})
}

// timeReactions upgrades the cluster. It notes when the condition comes true for a cordoned node, and the node that each call concerns.
func (r rehearsal) timeReactions(name string, holds func(*kube.Mirror, string) bool, concerns func(practice.Call) string) error {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	mirror, err := watch(ctx, r.Kubeconfig())
	if err != nil {
		return err
	}
	s := &stopwatch{conditions: map[string][]time.Time{}, calls: map[string][]time.Time{}}
	for _, node := range r.Workers() {
		changes := mirror.Subscribe(kube.PodsOnNode(node), kube.Budgets)
		go func() {
			for before := holds(mirror, node); ctx.Err() == nil; {
				select {
				case <-changes.C:
				case <-ctx.Done():
				}
				now := holds(mirror, node)
				if now && !before && r.Node(node).Spec.Unschedulable {
					s.note(s.conditions, node)
				}
				before = now
			}
		}()
	}
	r.Intercept(func(call practice.Call) practice.Fault {
		if node := concerns(call); node != "" {
			s.note(s.calls, node)
		}
		return practice.Proceed
	})
	c, err := r.upgrade()
	if err == nil {
		r.print(name, c, "%s", s)
	}
	return err
}

func watch(ctx context.Context, kubeconfig string) (*kube.Mirror, error) {
	config, err := kube.LoadConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	client, err := kube.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return client.Mirror(ctx, kube.MirrorOptions{})
}
