package e2e

import (
	"slices"
	"strings"
	"testing"

	"nodelift/internal/finding"
)

func TestFixShowsItsDiffsAndAsksFirst(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	c.staysUnchanged(func() {
		c.run("fix").exits(2).says("+#/var/swapfile", `-            "name": "NoVolumeNodeConflict"`, "--yes")
		c.run("fix", "disk").exits(2).says(`no remedy for "disk"`)
	})
}

func TestFixMendsWhatIsNamedAndALaterUpgradeCompletesThePolicy(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	policy := c.read(master1, policyFile)
	run := c.run("fix", "--to", "3.9", "swap", "--yes", "-o", "json").exits(0).says("Fixed 3 nodes")
	if steps := run.stepsStarted(node01); !slices.Equal(steps, []string{"cordon", "drain", "swap-off", "uncordon", "workloads"}) || c.swapIsOn(node01) || c.read(master1, policyFile) != policy {
		t.Errorf("fix swap did %v, or touched the policy", steps)
	}

	c.run("fix", "--yes").exits(0)
	if c.isUpgraded("3.7", master1); strings.Contains(c.read(master1, policyFile), "NoVolumeNodeConflict") {
		t.Error("the old name is still in the policy")
	}
	c.controllersAreUp(master1)
	c.staysUnchanged(func() { c.run("fix", "--yes").exits(0).says("nothing that nodelift can fix") })

	c.upgrade().exits(0)
	if got := c.read(master1, policyFile); got != strings.Replace(policy, "NoVolumeNodeConflict", "CheckVolumeBinding", 1) {
		t.Errorf("the final policy is\n%s", got)
	}
}

func TestFixCorrectsANodesOwnEvictionSettingsUnderADrain(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "eviction")
	run := c.run("fix", "eviction", "--yes", "-o", "json").exits(0)
	if steps := run.stepsStarted(node01); !slices.Equal(steps, []string{"cordon", "drain", "eviction", "config-wait", "restart", "ready", "uncordon", "workloads"}) {
		t.Errorf("node01 got %v", steps)
	}
	c.isUpgraded("3.9")
	if config := c.read(node01, "/etc/origin/node/node-config.yaml"); !strings.Contains(config, "eviction-soft:\n  - memory.available<1Gi") || !strings.Contains(config, "memory.available<100Mi,nodefs") || strings.Contains(config, "period:\n  - 60s") {
		t.Errorf("the file is now\n%s", config)
	}
}

func TestFixOnlyPrintsTheEditForANodeGroup(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "eviction", at("3.10", "3.11"))
	c.check().finds(finding.Warning, "eviction", node01, "node-config-compute", "kubeletArguments.eviction-soft")
	c.staysUnchanged(func() { c.run("fix", "eviction", "--yes").exits(0).says("kubeletArguments.eviction-hard", "undrained") })
}
