//go:build lab

package e2e

import (
	"os"
	"slices"
	"testing"

	"nodelift/internal/lab"
)

// One upgrade meets every fault in turn, as each upgrade of the lab takes many minutes.
func TestInterruptionsInTheLab(t *testing.T) {
	c := startLab(t)
	c.usePerMinorRepository("w2")
	const sources = "cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null || true"
	sourcesBefore := c.on("w2", sources)
	holds := c.on("w2", "apt-mark showhold")
	upgrade := func(cues ...cue) ran {
		run := watch(t, c.Command(t.Context(), binary, "upgrade", "-i", c.Inventory(), "--to", lab.NextVersion, "--yes", "-o", "json"), cues...)
		logSteps(run)
		return run
	}
	inBackground := func(node, script string) func(*os.Process) {
		return func(*os.Process) { c.on(node, "systemd-run -q sh -c '"+script+"'") }
	}

	upgrade(cue{waitsIn("kubeadm", "cp1", ""), func(p *os.Process) {
		kill(p)
		c.on("cp1", "! flock -n /var/lib/nodelift/commands/lock true") // the install goes on
	}})

	const cut = "INPUT -p tcp --dport 22 -j DROP"
	const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	run := upgrade(
		cue{waitsIn("kubeadm-upgrade", "cp1", "[upgrade/"), inBackground("cp1", "sleep 2; iptables -I "+cut+"; sleep 70; iptables -D "+cut)},
		cue{starts("packages", "w1"), inBackground("cp1", "mv "+manifest+" /root; sleep 120; mv /root/kube-apiserver.yaml "+manifest)},
		cue{waitsIn("config-wait", "w1", "API"), func(*os.Process) {}},
		// 1.32 still knows this feature gate, and 1.33 exits on it.
		cue{starts("drain", "w2"), func(*os.Process) {
			c.on("w2", "echo KUBELET_EXTRA_ARGS=--feature-gates=CPUManager=true >/etc/default/kubelet")
		}},
	).fails("ready", "w2", "CPUManager").says("nodelift rollback -i INVENTORY w2")
	if !slices.ContainsFunc(run.events(), waitsIn("kubeadm-upgrade", "cp1", "connection was lost")) {
		t.Error("the run never noticed the cut link")
	}
	c.expect("cp1", "cd /var/lib/nodelift/commands; grep -l 'Unpacking kubeadm' *.log | wc -l; grep -l SUCCESS *kubeadm-upgrade*.log | wc -l", "1\n1")

	logSteps(c.nodelift("rollback", "w2", "--yes", "-o", "json").exits(0))
	if state := c.nodeState("w2"); state != "v"+lab.FromVersion+" True" {
		t.Errorf("after the rollback w2 is %q", state)
	}
	c.expect("w2", "kubeadm version -o short; apt-mark showhold", "v"+lab.FromVersion+"\n"+holds)

	c.expect("w2", sources, sourcesBefore)

	c.on("w2", "rm /etc/default/kubelet")
	upgrade().exits(0)
	for _, node := range labNodes {
		if state := c.nodeState(node); state != "v"+lab.NextVersion+" True" {
			t.Errorf("%s is %q", node, state)
		}
		c.expect(node, "apt-mark showhold", holds)
	}
}
