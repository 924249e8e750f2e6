//go:build lab

package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/lab"
)

type labAccess struct{ *lab.Lab }

func (a labAccess) shell(t *testing.T, host, script string) string {
	t.Helper()
	output, err := a.SSH(t.Context(), host, script)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

var kubectlRefusal = regexp.MustCompile(`Error from server \((\w+)\)`)

// request goes through kubectl, as the lab's API can be reached only from its own network namespace.
func (a labAccess) request(t *testing.T, method, path, body string) (string, metav1.StatusReason) {
	t.Helper()
	verb := map[string][]string{http.MethodGet: {"get"}, http.MethodPost: {"create", "-f", "-"}, http.MethodDelete: {"delete"}}[method]
	var complaint strings.Builder
	kubectl := a.KubectlCommand(t.Context(), append(verb, "--raw", path)...)
	kubectl.Stdin, kubectl.Stderr = strings.NewReader(body), &complaint
	answer, err := kubectl.Output()
	if err == nil {
		return string(answer), ""
	}
	reason := kubectlRefusal.FindStringSubmatch(complaint.String())
	if reason == nil {
		t.Fatalf("%s %s: %v: %s", method, path, err, &complaint)
	}
	return complaint.String(), metav1.StatusReason(reason[1])
}

func TestEmulatedLabConformsToKubeadm(t *testing.T) {
	c := startLab(t)
	c.on("w1", "set -e; dd if=/dev/zero of=/spare bs=1M count=8 status=none; chmod 600 /spare; mkswap -q /spare")
	conform(t, specimen{
		access: labAccess{c.Lab}, controlPlane: "cp1", workers: [2]string{"w1", "w2"},
		from: lab.FromVersion, next: lab.NextVersion, last: lab.LastVersion, image: "lab.invalid/k8s/workload:1",
	})
}
