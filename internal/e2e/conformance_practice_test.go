package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"nodelift/internal/practice"
)

type practiceAccess struct {
	cluster *practice.Cluster
	client  *http.Client
	server  string
}

func (a practiceAccess) shell(t *testing.T, host, script string) string {
	t.Helper()
	output, err := a.cluster.Exec(t.Context(), host, script)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func (a practiceAccess) request(t *testing.T, method, path, body string) (string, metav1.StatusReason) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, a.server+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := a.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return string(answer), ""
	}
	return string(answer), metav1.StatusReason(strings.ReplaceAll(http.StatusText(response.StatusCode), " ", ""))
}

func TestThePracticeClusterConformsToKubeadm(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "kubeadm", func(s *practice.Scenario, _ *practice.Options) { s.Masters, s.Compute, s.SwapOn = 1, 2, nil })
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	c.must(err)
	client, err := rest.HTTPClientFor(config)
	c.must(err)
	a := practiceAccess{c.Cluster, client, config.Host}
	for _, host := range c.Hosts("master", "compute") {
		a.shell(t, host, `set -e; touch /spare; cd /etc/apt/sources.list.d
for minor in 1.35 1.36; do sed "s/v1.34/v$minor/" kubernetes.list >$minor.list; done; apt-get update`)
	}
	conform(t, specimen{
		access: a, controlPlane: c.Hosts("master")[0], workers: [2]string(c.Workers()),
		from: c.scenario.MasterVersion, next: "1.35.2", last: "1.36.2", image: "registry.practice.test/workload",
	})
}
