// Package pressure reports the pressure that a node is or was under, and overcommitted memory.
package pressure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/finding"
	"nodelift/internal/kube"
	"nodelift/internal/words"
)

// recent is how far back pressure is reported.
const recent = 24 * time.Hour

var pressures = []struct {
	condition corev1.NodeConditionType
	name      string
}{
	{corev1.NodeMemoryPressure, "memory"},
	{corev1.NodeDiskPressure, "disk"},
	{corev1.NodePIDPressure, "process ID"},
}

// The kubelet's events for relief, such as NodeHasSufficientMemory, also follow every start.
var pressureEvents = []string{
	"NodeHasInsufficientMemory", "NodeHasDiskPressure", "NodeHasInsufficientPID", "EvictionThresholdMet", "SystemOOM",
}

// Judge reports pressure now, pressure that came and went, and overcommitted memory, or else one ok finding.
// The events are those that involve the Node. It never returns a blocker.
func Judge(node *corev1.Node, pods []*corev1.Pod, events []corev1.Event, now time.Time) []finding.Finding {
	var findings []finding.Finding
	warn := func(summary, remedy string, evidence ...string) {
		findings = append(findings, finding.Finding{Severity: finding.Warning, Summary: summary, Evidence: strings.Join(evidence, "\n"), Remedy: remedy})
	}
	load := loadOf(node, pods)
	history := slices.Concat(clearedConditions(node, now), recentEvents(events, now), evictedPods(pods, now))
	if names, conditions := presentPressure(node, now); len(names) > 0 {
		warn("the node is under "+strings.Join(names, " and ")+" pressure",
			"Move load off the node or free what it lacks. Until then it evicts pods and turns new ones away.",
			slices.Concat(conditions, history, load.describe())...)
	} else if len(history) > 0 {
		warn("the node was under pressure recently, although it is not now",
			"Find what filled the node before a drain elsewhere sends it more pods.",
			slices.Concat(history, load.describe())...)
	}
	if reasons := load.overcommit(); len(reasons) > 0 {
		warn("the node's memory is overcommitted",
			"Give pods memory requests near their real use, for instance with a LimitRange, or add nodes.",
			slices.Concat(reasons, load.describe())...)
	}
	if len(findings) == 0 {
		return []finding.Finding{{Severity: finding.OK, Summary: "no pressure, now or recently", Evidence: strings.Join(load.describe(), "\n")}}
	}
	return findings
}

func presentPressure(node *corev1.Node, now time.Time) (names, evidence []string) {
	for _, pressure := range pressures {
		if condition := kube.Condition(node, pressure.condition); condition.Status == corev1.ConditionTrue {
			names = append(names, pressure.name)
			evidence = append(evidence, fmt.Sprintf("%s became True %s: %s", condition.Type, ago(condition.LastTransitionTime.Time, now), condition.Message))
		}
	}
	return names, evidence
}

// clearedConditions finds pressure by its end. Registration, and a kubelet's return after its conditions went
// Unknown, stamp all pressure conditions at once, so only one that changed after another tells of pressure.
func clearedConditions(node *corev1.Node, now time.Time) (evidence []string) {
	const together = 5 * time.Second
	changedAlone := func(at time.Time) bool {
		for _, other := range pressures {
			if stamp := kube.Condition(node, other.condition).LastTransitionTime; !stamp.IsZero() && at.Sub(stamp.Time) > together {
				return true
			}
		}
		return false
	}
	// PIDPressure is left out: it first appears, alone, with the upgrade to Kubernetes 1.10.
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure} {
		condition := kube.Condition(node, kind)
		if at := condition.LastTransitionTime.Time; condition.Status == corev1.ConditionFalse && now.Sub(at) <= recent && changedAlone(at) {
			evidence = append(evidence, fmt.Sprintf("%s cleared %s", kind, ago(at, now)))
		}
	}
	return evidence
}

// recentEvents gives one line for each reason, with its newest message.
func recentEvents(events []corev1.Event, now time.Time) (evidence []string) {
	for _, reason := range pressureEvents {
		var newest corev1.Event
		count := 0
		for _, e := range events {
			if e.Reason != reason || now.Sub(lastSeen(e)) > recent {
				continue
			}
			count += int(max(e.Count, cmp.Or(e.Series, &corev1.EventSeries{}).Count, 1))
			if lastSeen(e).After(lastSeen(newest)) {
				newest = e
			}
		}
		if count > 0 {
			evidence = append(evidence, fmt.Sprintf("%s, %s, last %s: %s", reason, words.Count(count, "time"), ago(lastSeen(newest), now), newest.Message))
		}
	}
	return evidence
}

func lastSeen(e corev1.Event) time.Time {
	series := cmp.Or(e.Series, &corev1.EventSeries{})
	return slices.MaxFunc([]time.Time{e.LastTimestamp.Time, e.EventTime.Time, series.LastObservedTime.Time, e.CreationTimestamp.Time}, time.Time.Compare)
}

func evictedPods(pods []*corev1.Pod, now time.Time) []string {
	var names []string
	for _, pod := range pods {
		// A pod that outgrew its own storage limit is Evicted too, with a message that does not blame the node.
		if pod.Status.Reason == "Evicted" && strings.Contains(pod.Status.Message, "The node ") && now.Sub(lastChange(pod)) <= recent {
			names = append(names, kube.Ref(pod))
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []string{fmt.Sprintf("the kubelet evicted %s: %s", words.Count(len(names), "pod"), words.List(names, 5))}
}

// lastChange is the best that a pod tells of when it was evicted.
func lastChange(pod *corev1.Pod) time.Time {
	times := []time.Time{pod.CreationTimestamp.Time}
	if pod.Status.StartTime != nil {
		times = append(times, pod.Status.StartTime.Time)
	}
	for _, condition := range pod.Status.Conditions {
		times = append(times, condition.LastTransitionTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func ago(at, now time.Time) string {
	return max(now.Sub(at), 0).Round(time.Second).String() + " ago"
}
