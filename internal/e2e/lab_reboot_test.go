//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"nodelift/internal/lab"
)

func TestEmulatedLabRollRebootsWithSwapOff(t *testing.T) {
	const bootID, makeSwap = "cat /proc/sys/kernel/random/boot_id", "set -e; dd if=/dev/zero of=/own bs=1M count=8 status=none; chmod 600 /own; mkswap -q /own\n"
	c := startLab(t)
	c.on("w1", makeSwap+"echo '/own swap swap defaults 0 0' >>/etc/fstab; swapon -a")
	c.on("w2", makeSwap+`printf '[Swap]\nWhat=/own\n[Install]\nWantedBy=swap.target\n' >/etc/systemd/system/own.swap; systemctl enable -q --now own.swap`)
	script := filepath.Join(t.TempDir(), "patch.sh")
	if err := os.WriteFile(script, []byte("#!/bin/sh\n"+bootID+" >>/root/patched\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	booted := map[string]string{}
	for _, node := range []string{"w1", "w2"} {
		c.expect(node, "wc -l </proc/swaps", "2")
		booted[node] = c.on(node, bootID)
	}

	run := c.stream("roll", "--reboot", "--run", script, "--limit", "kube_node").exits(0)

	order := []string{"drain", "swap-off", "run", "reboot", "recheck", "uncordon"}
	for node, before := range booted {
		if steps := slices.DeleteFunc(run.stepsStarted(node), func(step string) bool { return !slices.Contains(order, step) }); !slices.Equal(steps, order) {
			t.Errorf("%s went through %q", node, steps)
		}
		now := c.on(node, bootID)
		reported, err := c.Kubectl(t.Context(), "get", "node", node, "-o", "jsonpath={.status.nodeInfo.bootID}")
		if err != nil || now == before || reported != now {
			t.Errorf("%s had the boot id %s, has %s, and reports %s (%v)", node, before, now, reported, err)
		}
		c.expect(node, "cat /root/patched", before) // once, and before the reboot
		c.expect(node, "wc -l </proc/swaps", "1")
		if state := c.nodeState(node); state != "v"+lab.FromVersion+" True" {
			t.Errorf("%s is %q", node, state)
		}
	}
}
