package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	namespaced    = true
	clusterScoped = false
)

func (s *server) route() {
	nodes := serveReads(s, s.Nodes, clusterScoped)
	s.handle("PATCH "+nodes+"/{name}", s.patchNode)
	s.handle("GET "+nodes+"/{name}/proxy/healthz", s.nodeHealth)

	pods := serveReads(s, s.Pods, namespaced)
	s.handle("POST "+pods, create(s.Pods, func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} }))
	s.handle("DELETE "+pods+"/{name}", s.removePod)
	s.handle("POST "+pods+"/{name}/eviction", s.evictPod)
	s.handle("GET "+pods+"/{name}/log", s.podLog, "tailLines", "container", "limitBytes", "previous")
	s.resources["v1"] = append(s.resources["v1"], metav1.APIResource{
		Name: "pods/eviction", Namespaced: true, Group: "policy", Version: s.Budgets.kind.Version, Kind: "Eviction", Verbs: []string{"create"},
	})

	budgets := serveReads(s, s.Budgets, namespaced)
	s.handle("POST "+budgets, create(s.Budgets, func(budget *policy.PodDisruptionBudget) {
		budget.Generation, budget.Status = 1, policy.PodDisruptionBudgetStatus{}
	}))
	s.handle("DELETE "+budgets+"/{name}", remove(s.Budgets))

	configMaps := serveReads(s, s.ConfigMaps, namespaced)
	s.handle("POST "+configMaps, create(s.ConfigMaps, func(*corev1.ConfigMap) {}))
	s.handle("PUT "+configMaps+"/{name}", s.replaceConfigMap)
	s.handle("DELETE "+configMaps+"/{name}", remove(s.ConfigMaps))

	s.handle("PUT "+serveReads(s, s.CSRs, clusterScoped)+"/{name}/approval", s.approve)
	serveReads(s, s.Events, namespaced)
	serveReads(s, s.Volumes, clusterScoped)
	serveReads(s, s.Claims, namespaced)
	serveReads(s, s.DaemonSets, namespaced)
	serveMoved(s, s.ReplicaSets)
	serveMoved(s, s.StatefulSets)
	serveReads(s, s.ReplicationControllers, namespaced)

	s.routeDiscovery()
	s.handleAnonymous("/", s.unknown)
}

func groupPath(groupVersion string) string {
	if groupVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + groupVersion
}

func (s *server) routeDiscovery() {
	answers := map[string]any{
		"/version": s.Kubernetes,
		"/api":     metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}},
	}
	health := []string{"/healthz", "/healthz/etcd"}
	if s.current {
		health = append(health, "/livez", "/readyz", "/readyz/etcd")
		s.handle("GET /metrics", func(request) (any, error) { return "# TYPE apiserver_requested_deprecated_apis gauge\n", nil })
	} else {
		health, answers["/version/openshift"] = append(health, "/healthz/ready"), s.OpenShift
	}
	for _, path := range health {
		s.handleAnonymous("GET "+path, func(request) (any, error) { return "ok", s.Storage() })
	}
	groups := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{Kind: "APIGroupList", APIVersion: "v1"}}
	for _, groupVersion := range slices.Sorted(maps.Keys(s.resources)) {
		answers[groupPath(groupVersion)] = metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{Kind: "APIResourceList", APIVersion: "v1"}, GroupVersion: groupVersion, APIResources: s.resources[groupVersion],
		}
		if name, version, ok := strings.Cut(groupVersion, "/"); ok {
			only := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion, Version: version}
			group := metav1.APIGroup{Name: name, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only}
			groups.Groups = append(groups.Groups, group)
			group.TypeMeta = metav1.TypeMeta{Kind: "APIGroup", APIVersion: "v1"}
			answers["/apis/"+name] = group
		}
	}
	answers["/apis"] = groups
	for path, answer := range answers {
		s.handleAnonymous("GET "+path, func(request) (any, error) { return answer, nil })
	}
}

// laterPaths came after Kubernetes 1.11. A client may ask for them to find that out.
var laterPaths = []string{"/apis/policy/v1", "/apis/certificates.k8s.io/v1", "/apis/coordination.k8s.io", "/readyz", "/livez", "/openapi"}

func (s *server) unknown(r request) (any, error) {
	err := statusError(http.StatusNotFound, "the server could not find the requested resource")
	under := func(path string) bool { return strings.HasPrefix(r.URL.Path+"/", path+"/") }
	if !s.current && slices.ContainsFunc(laterPaths, under) || under("/version/openshift") || s.Minor < appsV1Since && under("/apis/apps/v1") {
		return nil, err
	}
	return nil, refusal{err}
}
