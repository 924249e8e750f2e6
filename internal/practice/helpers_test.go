package practice_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"nodelift/internal/practice"
	"nodelift/internal/practice/api"
)

const (
	master1 = "master1.practice.test"
	node01  = "node01.practice.test"
	node02  = "node02.practice.test"
	service = "atomic-openshift-node"
)

// rig is a running cluster with a client of its API.
type rig struct {
	*testing.T
	*practice.Cluster
	client *http.Client
	server string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scenario(name string) practice.Scenario {
	s, _ := practice.Find(name)
	return s
}

func tour(t *testing.T) rig {
	return quick(t, scenario("tour"))
}

func quick(t *testing.T, s practice.Scenario) rig {
	t.Parallel()
	return start(t, s, practice.Options{Dir: t.TempDir(), Speed: 10})
}

func start(t *testing.T, s practice.Scenario, o practice.Options) rig {
	t.Helper()
	c, err := practice.Start(s, o)
	if err != nil {
		t.Fatal(err)
	}
	r := rig{T: t, Cluster: c}
	t.Cleanup(func() { r.check(c.Close()) })
	config := must(clientcmd.RESTConfigFromKubeConfig(must(os.ReadFile(c.Kubeconfig()))))
	r.client, r.server = must(rest.HTTPClientFor(config)), config.Host
	return r
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) sh(host, script string) string {
	r.Helper()
	out, err := r.Exec(r.Context(), host, "set -e\n"+script)
	r.check(err)
	return strings.TrimSpace(out)
}

// call sends a string as it is, and anything else as JSON.
func (r rig) call(method, path string, body any) (status int, answer string) {
	r.Helper()
	data := must(json.Marshal(body))
	if text, ok := body.(string); ok {
		data = []byte(text)
	}
	request := must(http.NewRequestWithContext(r.Context(), method, r.server+path, bytes.NewReader(data)))
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := r.client.Do(request)
	r.check(err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (r rig) expect(status int, method, path string, body any) string {
	r.Helper()
	got, answer := r.call(method, path, body)
	if got != status {
		r.Fatalf("%s %s: status %d, want %d: %s", method, path, got, status, answer)
	}
	return answer
}

func (r rig) await(what string, reached func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !reached(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting for %s; violations: %q", what, r.Violations())
		}
	}
}

func (r rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (r rig) violated(part string) bool {
	return slices.ContainsFunc(r.Violations(), func(v string) bool { return strings.Contains(v, part) })
}

func (r rig) unharmed() {
	r.Helper()
	if violations := r.Violations(); len(violations) > 0 {
		r.Errorf("violations: %q", violations)
	}
}

func (r rig) podsOf(app string) []corev1.Pod {
	return slices.DeleteFunc(r.Pods(), func(pod corev1.Pod) bool { return pod.Labels["app"] != app })
}

func (r rig) ready(node string) corev1.ConditionStatus {
	return api.ReadyCondition(r.Node(node)).Status
}

func podPath(pod corev1.Pod) string {
	return "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
}

func eviction(pod corev1.Pod) string {
	return `{"apiVersion":"policy/v1beta1","kind":"Eviction","metadata":{"name":"` + pod.Name +
		`"},"deleteOptions":{"preconditions":{"uid":"` + string(pod.UID) + `"}}}`
}
