//go:build lab

package e2e

import (
	"testing"

	"nodelift/internal/lab"
)

// The half-finished upgrade is staged, because a real one needs the control plane upgraded first.
func TestLabRollbackRestoresPackagesAndFiles(t *testing.T) {
	c := startLabAs(t, lab.Quick)
	const state = "kubeadm version -o short; kubelet --version; apt-mark showhold; sha256sum /var/lib/kubelet/config.yaml"
	before := c.on("w2", state)
	c.on("w2", `set -e
mkdir -p /var/lib/nodelift/backups/staged/var/lib/kubelet
cp -a /var/lib/kubelet/config.yaml /var/lib/nodelift/backups/staged/var/lib/kubelet
old=$(dpkg-query -Wf '${Version}' kubelet)
printf '{"run":"staged","operation":"upgrade","target":"`+lab.NextVersion+`","packages":{"kubeadm":"%s","kubelet":"%s"}}' $old $old >/var/lib/nodelift/intent.json
holds=$(apt-mark showhold)
apt-get -qq install -y --allow-change-held-packages 'kubeadm=`+lab.NextVersion+`-*' 'kubelet=`+lab.NextVersion+`-*'
apt-mark hold $holds
echo 'maxPods: many' >>/var/lib/kubelet/config.yaml`)
	c.expect("w2", "kubeadm version -o short", "v"+lab.NextVersion)

	run := c.nodelift("rollback", "w2", "--yes", "-o", "json")
	logSteps(run)
	run.exits(0)
	if node := c.nodeState("w2"); node != "v"+lab.FromVersion+" True" {
		t.Errorf("w2 is %q", node)
	}
	c.expect("w2", state, before)
	c.expect("w2", "ls /var/lib/nodelift/intent.json 2>/dev/null || echo settled", "settled")
}
