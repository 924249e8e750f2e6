package pressure

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

const week = 7 * 24 * time.Hour

func earlier(d time.Duration) metav1.Time { return metav1.NewTime(noon.Add(-d)) }

// nodeWith has 16 GiB allocatable, and pressure conditions that changed so long ago.
func nodeWith(memory corev1.ConditionStatus, memoryAge, diskAge, pidAge time.Duration) *corev1.Node {
	return &corev1.Node{Status: corev1.NodeStatus{
		Allocatable: corev1.ResourceList{"memory": resource.MustParse("16Gi")},
		Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeMemoryPressure, Status: memory, LastTransitionTime: earlier(memoryAge)},
			{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, LastTransitionTime: earlier(diskAge)},
			{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, LastTransitionTime: earlier(pidAge)},
		},
	}}
}

func container(request, limit string) corev1.Container {
	return corev1.Container{Resources: corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"memory": resource.MustParse(request)},
		Limits:   corev1.ResourceList{"memory": resource.MustParse(limit)},
	}}
}

func podsOf(n int, class corev1.PodQOSClass, request, limit string) []*corev1.Pod {
	return slices.Repeat([]*corev1.Pod{{
		Spec:   corev1.PodSpec{Containers: []corev1.Container{container(request, limit)}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, QOSClass: class},
	}}, n)
}

func evicted(message string, age time.Duration) []*corev1.Pod {
	pod := podsOf(1, corev1.PodQOSBurstable, "99Gi", "0")[0]
	pod.Namespace, pod.Name, pod.CreationTimestamp = "shop", "web", earlier(2*week)
	pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: message, Conditions: []corev1.PodCondition{{LastTransitionTime: earlier(age)}}}
	return []*corev1.Pod{pod}
}

func happened(reason string, age time.Duration) []corev1.Event {
	return []corev1.Event{{Reason: reason, Message: "Attempting to reclaim memory", Count: 2, LastTimestamp: earlier(age)}}
}

const lowOnMemory = "The node was low on resource: memory."

func TestPressure(t *testing.T) {
	const (
		calm          = "ok: no pressure, now or recently"
		passed        = "warning: the node was under pressure recently, although it is not now"
		overcommitted = "warning: the node's memory is overcommitted"
	)
	steady := nodeWith("False", week, week, week)
	for name, c := range map[string]struct {
		node   *corev1.Node
		pods   []*corev1.Pod
		events []corev1.Event
		want   string
	}{
		"an ordinary node":       {steady, slices.Concat(podsOf(4, "", "0", "0"), podsOf(10, "", "1Gi", "2Gi")), nil, calm},
		"no status yet":          {&corev1.Node{}, podsOf(1, "", "1Gi", "1Gi"), nil, calm},
		"a kubelet just back":    {nodeWith("False", time.Minute, time.Minute+time.Second, time.Minute), nil, happened("NodeHasSufficientMemory", time.Minute), calm},
		"a new PID condition":    {nodeWith("False", week, week, time.Minute), nil, nil, calm},
		"a silent kubelet":       {nodeWith("Unknown", time.Minute, week, week), nil, nil, calm},
		"pressure now":           {nodeWith("True", time.Minute, week, week), nil, happened("SystemOOM", 0), "warning: the node is under memory pressure"},
		"memory cleared":         {nodeWith("False", time.Minute, week, week), nil, nil, passed},
		"disk cleared":           {nodeWith("False", week, time.Hour, week), nil, nil, passed},
		"cleared long ago":       {nodeWith("False", week, 2*week, 2*week), nil, happened("SystemOOM", week), calm},
		"an event":               {steady, nil, happened("NodeHasInsufficientMemory", time.Hour), passed},
		"an event series":        {steady, nil, []corev1.Event{{Reason: "SystemOOM", Series: &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(noon)}}}, passed},
		"an evicted pod":         {steady, evicted(lowOnMemory, time.Hour), nil, passed},
		"evicted long ago":       {steady, evicted(lowOnMemory, week), nil, calm},
		"evicted by its limit":   {steady, evicted("Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.", time.Hour), nil, calm},
		"requests above":         {steady, podsOf(17, "", "1Gi", "1Gi"), nil, overcommitted},
		"limits far above":       {steady, podsOf(13, "", "1Gi", "2Gi"), nil, overcommitted},
		"a crowd of best-effort": {steady, podsOf(90, "", "0", "0"), nil, overcommitted},
		"best-effort with room":  {steady, podsOf(30, "", "0", "0"), nil, calm},
		"agents on a full node":  {steady, slices.Concat(podsOf(5, "", "0", "0"), podsOf(16, "", "1Gi", "1Gi")), nil, calm},
	} {
		if got := Judge(c.node, c.pods, c.events, noon); len(got) != 1 || string(got[0].Severity)+": "+got[0].Summary != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestPressureThatCameAndWentIsToldWithTheLoad(t *testing.T) {
	pods := slices.Concat(evicted(lowOnMemory, time.Hour), podsOf(2, corev1.PodQOSGuaranteed, "2Gi", "2Gi"),
		podsOf(1, corev1.PodQOSBurstable, "4Gi", "0"), podsOf(3, corev1.PodQOSBestEffort, "0", "0"))
	events := slices.Concat(happened("EvictionThresholdMet", 3*time.Minute), happened("EvictionThresholdMet", time.Hour))
	same(t, `MemoryPressure cleared 2m0s ago
EvictionThresholdMet, 4 times, last 3m0s ago: Attempting to reclaim memory
the kubelet evicted 1 pod: shop/web
allocatable memory 16 GiB: 50% requested, limits 25%
Guaranteed: 2 pods, requests 4.0 GiB, limits 4.0 GiB
Burstable: 1 pod, requests 4.0 GiB, limits 0 B, 1 without a limit
BestEffort: 3 pods`, Judge(nodeWith("False", 2*time.Minute, week, week), pods, events, noon)[0].Evidence)
}

func TestInitContainersCountOnlyWhileTheyRun(t *testing.T) {
	sidecar := container("1", "0")
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: []corev1.Container{sidecar, container("100", "0")},
		Containers:     []corev1.Container{container("10", "0"), container("20", "0")},
		Overhead:       corev1.ResourceList{"memory": resource.MustParse("1k")},
	}}
	same(t, int64(1101), demandOf(pod).requests)
	pod.Spec.InitContainers = pod.Spec.InitContainers[:1]
	same(t, int64(1031), demandOf(pod).requests)
}

func same[T comparable](t *testing.T, want, got T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
