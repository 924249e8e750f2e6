package practice_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice"
	"nodelift/internal/practice/api"
)

func TestEviction(t *testing.T) {
	r := tour(t)
	r.SetUnschedulable(node01, true)
	r.SetUnschedulable(node02, true)
	first, second := r.podsOf("orders-db")[0], r.podsOf("orders-db")[1]
	evict := func(status int, pod corev1.Pod) string {
		t.Helper()
		return r.expect(status, http.MethodPost, podPath(pod)+"/eviction", eviction(pod))
	}
	r.expect(http.StatusBadRequest, http.MethodPost, podPath(first)+"/eviction", eviction(second))
	r.expect(http.StatusBadRequest, http.MethodPost, podPath(first)+"/eviction", strings.Replace(eviction(first), "v1beta1", "v1", 1))
	evict(http.StatusCreated, first)
	r.contains(evict(http.StatusTooManyRequests, second), `"reason":"DisruptionBudget"`, "orders-db needs 1 healthy pods and has 1")

	r.SetUnschedulable(node01, false)
	r.await("the member to return", func() bool {
		pods := r.podsOf("orders-db")
		return pods[0].Name == first.Name && api.PodReady(&pods[0])
	})
	evict(http.StatusConflict, first)
	first.Name = "gone"
	evict(http.StatusNotFound, first)
	r.check(r.AddBudget(practice.Budget{Namespace: "shop", Name: "another", App: "orders-db", MinAvailable: "0"}))
	r.contains(evict(http.StatusInternalServerError, second), "more than one PodDisruptionBudget")
	r.unharmed()
}

func TestHarmThroughTheAPI(t *testing.T) {
	r := tour(t)
	r.check(r.AddWorkload(practice.Workload{Namespace: "bank", Name: "ledger", Replicas: 2}))
	r.check(r.AddBudget(practice.Budget{Namespace: "bank", Name: "all", App: "ledger", MinAvailable: "100%"}))
	r.check(r.AddCSR(practice.CSR{Name: "forged", Requester: practice.Identity{Name: "mallory"}, Subject: practice.Identity{Name: "system:node:" + node01}}))
	r.expect(http.StatusNotFound, http.MethodGet, "/apis/policy/v1/poddisruptionbudgets", "")
	r.unharmed()

	pod := r.podsOf("ledger")[0]
	r.expect(http.StatusOK, http.MethodDelete, podPath(pod), "")
	r.approveAll()
	r.expect(http.StatusNotFound, http.MethodGet, "/api/v1/secrets", "")
	r.expect(http.StatusBadRequest, http.MethodPost, podPath(pod)+"/eviction?dryRun=All", eviction(pod))
	r.contains(strings.Join(r.Violations(), "\n"), "broke the disruption budget all", "forged, which no kubelet made", "refused GET /api/v1/secrets", "dryRun")
	want := []string{"api: DELETE " + podPath(pod) + " 200", "api: PUT " + requestsPath + "forged/approval 200", "api: POST " + podPath(pod) + "/eviction 400"}
	if diff := cmp.Diff(want, r.Changes()); diff != "" {
		t.Error(diff)
	}
}

func TestStaleWritesConflict(t *testing.T) {
	r := tour(t)
	r.expect(http.StatusConflict, http.MethodPatch, "/api/v1/nodes/"+node01, `{"metadata":{"resourceVersion":"1"},"spec":{"unschedulable":true}}`)
	if r.Node(node01).Spec.Unschedulable {
		t.Error("the stale patch was applied")
	}
	const path = "/api/v1/namespaces/default/configmaps"
	created := r.expect(http.StatusCreated, http.MethodPost, path, `{"metadata":{"name":"lock"},"data":{"holder":"a"}}`)
	r.expect(http.StatusConflict, http.MethodPost, path, created)
	r.expect(http.StatusOK, http.MethodPut, path+"/lock", strings.Replace(created, `"a"`, `"b"`, 1))
	r.expect(http.StatusConflict, http.MethodPut, path+"/lock", created)
	r.expect(http.StatusOK, http.MethodDelete, path+"/lock", "")
	r.expect(http.StatusNotFound, http.MethodGet, path+"/lock", "")
}

func TestWatchFollowsItsSelector(t *testing.T) {
	r := tour(t)
	var list corev1.NodeList
	const path = "/api/v1/nodes?labelSelector=colour%3Dred"
	r.check(json.Unmarshal([]byte(r.expect(http.StatusOK, http.MethodGet, path, "")), &list))
	for _, colour := range []string{"blue", "red", "green"} {
		r.EditNode(node01, func(node *corev1.Node) { node.Labels["colour"] = colour })
	}
	watch := path + "&watch=true&timeoutSeconds=0&resourceVersion=" + list.ResourceVersion
	var seen []string
	for line := range strings.Lines(r.expect(http.StatusOK, http.MethodGet, watch, "")) {
		var event struct{ Type string }
		r.check(json.Unmarshal([]byte(line), &event))
		seen = append(seen, event.Type)
	}
	// A heartbeat may come in between.
	if seen = slices.DeleteFunc(seen, func(kind string) bool { return kind == "MODIFIED" }); !slices.Equal(seen, []string{"ADDED", "DELETED"}) {
		t.Errorf("events: %v", seen)
	}

	for i := range 5000 {
		r.EditNode(node02, func(node *corev1.Node) { node.Labels["n"] = fmt.Sprint(i) })
	}
	r.contains(r.expect(http.StatusOK, http.MethodGet, watch, ""), `"type":"ERROR"`, `"code":410`)
}

func TestDaemonPodsComeBackAndFinalizersHold(t *testing.T) {
	r := tour(t)
	var held corev1.Pod
	held.Namespace, held.Name, held.Finalizers = "shop", "held", []string{"example.test/hold"}
	r.check(r.AddPod(held))
	old := r.podsOf("sdn")[0]
	r.expect(http.StatusOK, http.MethodDelete, podPath(held), "")
	r.expect(http.StatusOK, http.MethodDelete, podPath(old), "")
	r.await("a new sdn pod", func() bool {
		return slices.ContainsFunc(r.podsOf("sdn"), func(pod corev1.Pod) bool {
			return pod.Spec.NodeName == old.Spec.NodeName && pod.UID != old.UID && api.PodReady(&pod)
		})
	})
	r.contains(r.expect(http.StatusOK, http.MethodGet, podPath(held), ""), "deletionTimestamp")
}
