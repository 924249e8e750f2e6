//go:build lab

package e2e

import (
	"strings"
	"testing"

	"nodelift/internal/lab"
)

func TestTwoMinorsInTheLab(t *testing.T) {
	c := startLabAs(t, lab.Quick)
	c.usePerMinorRepository("w1")
	c.on("w1", "echo 'maxPods: 77' >>/var/lib/kubelet/config.yaml")
	source, untouched := c.on("w1", "cat "+aptSource), c.fingerprint("w2")

	c.stream("upgrade", "--to", "1.34", "--limit", "cp1,w1").exits(0)

	upgraded := func(node string) {
		if state := c.nodeState(node); state != "v"+lab.LastVersion+" True" {
			t.Errorf("%s is %q", node, state)
		}
		c.expect(node, "apt-mark showhold", "kubeadm\nkubectl\nkubelet")
	}
	upgraded("cp1")
	upgraded("w1")
	// kubeadm keeps the manifest that each of its runs replaced.
	c.expect("cp1", "cd /etc/kubernetes; grep -ho 'kube-apiserver:v.*' tmp/kubeadm-backup-manifests-*/kube-apiserver.yaml manifests/kube-apiserver.yaml | uniq",
		"kube-apiserver:v"+lab.FromVersion+"\nkube-apiserver:v"+lab.NextVersion+"\nkube-apiserver:v"+lab.LastVersion)
	c.expect("w1", "cat "+aptSource, strings.Replace(source, "v1.32", "v1.34", 1))
	c.expect("w1", "grep maxPods /var/lib/kubelet/config.yaml", "maxPods: 77")
	if c.fingerprint("w2") != untouched {
		t.Error("w2 is outside the limit, and was changed")
	}

	// The worker that was left out is now two minors behind its control plane.
	c.stream("upgrade", "--to", "1.34").exits(0)
	for _, node := range labNodes {
		upgraded(node)
	}
}
