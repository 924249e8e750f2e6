package e2e

// The practice cluster's own tests show each of these failures happening to the unguarded procedure.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nodelift/internal/finding"
	"nodelift/internal/practice"
)

const policyFile = "/etc/origin/master/scheduler.json"

func (c rehearsal) controllersAreUp(host string) {
	c.t.Helper()
	if state, err := c.Exec(c.t.Context(), host, "systemctl is-active atomic-openshift-master-controllers"); err != nil {
		c.t.Errorf("the controllers on %s are %s", host, state)
	}
}

func TestSwapGoesOffBeforeTheMastersPassThrough38(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	fstab := c.read(master1, "/etc/fstab")
	c.check().exits(0).finds(finding.Planned, "swap", master1, "passes through 3.8", "openshift_disable_swap=false (", "hosts:", "overridden")

	run := c.upgrade().exits(0)
	c.isUpgraded("3.9")
	want := []string{"etcd-snapshot", "cordon", "drain", "swap-off", "uncordon", "workloads", "scheduler-policy", "playbook", "cordons", "scheduler-policy", "controllers", "control-plane", "ready", "close"}
	if got := run.stepsStarted(master1); !slices.Equal(got, want) {
		t.Errorf("the master got %v", got)
	}
	for _, host := range []string{master1, node01, node02} {
		if got := c.read(host, "/etc/fstab"); c.swapIsOn(host) || got != strings.Replace(fstab, "/var/swapfile", "#/var/swapfile", 1) {
			t.Errorf("%s has %q, and swap on: %t", host, got, c.swapIsOn(host))
		}
	}
	c.staysUnchanged(func() { c.upgrade().exits(0) })
}

func TestAMasterStrandedBySwapIsDiagnosedAndFinished(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "stranded")
	c.run("check", "-o", "json").exits(0).finds(finding.Planned, "swap", master1, "why the node is down", "Running with swap on is not supported")
	c.upgrade().exits(0)
	c.isUpgraded("3.9")
}

func TestLateConfigSucceedsWhateverTheDelays(t *testing.T) {
	t.Parallel()
	// The full reference cluster for every seed takes minutes.
	seeds, compute := 50, 2
	if os.Getenv("NODELIFT_FULL_SIZE") != "" {
		compute = 0
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, "late-config", func(s *practice.Scenario, o *practice.Options) {
				s.StaleConfig, s.StaleAnnotations, s.Strangers = true, true, true
				o.Seed, o.Nodes, o.Speed = seed, compute, 20
			})
			limit := "all"
			if compute > 0 {
				limit = node01
			}
			c.upgrade("--limit", limit, "--settle", "20ms").exits(0).says("left the certificate request")
			if c.isInService(node01); compute == 0 {
				c.isUpgraded("3.10")
			}
			if violations := c.Violations(); len(violations) > 0 || !strings.HasPrefix(c.Node(node01).Status.NodeInfo.KubeletVersion, "v1.10.") {
				t.Errorf("violations %q", violations)
			}
		})
	}
}

func TestACustomisedPolicyIsMigratedDespiteTheCachedVersion(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "scheduler")
	before := c.read(master1, policyFile)
	c.check().exits(0).finds(finding.Planned, "scheduler-policy", master1, "NoVolumeNodeConflict", "3.9", policyFile+":")
	c.upgrade().exits(0)
	c.isUpgraded("3.9")
	for _, host := range c.Hosts("master") {
		if c.controllersAreUp(host); c.read(host, policyFile) != strings.Replace(before, "NoVolumeNodeConflict", "CheckVolumeBinding", 1) {
			t.Errorf("%s has\n%s", host, c.read(host, policyFile))
		}
	}
}

func TestThePlaybooksPauseDoesNotHangABackgroundJob(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	term, status := inShell(t, filepath.Dir(c.Inventory()), `"$NODELIFT" upgrade -i hosts --to 3.9 --yes > log & wait $!`)
	logs, _ := filepath.Glob(c.Path(master1, "/home") + "/*/.local/state/nodelift/commands/*.log")
	if status != 0 || len(logs) != 1 {
		t.Fatalf("status %d, playbook logs %v:\n%s", status, logs, term.screen())
	}
	if log, _ := os.ReadFile(logs[0]); !strings.Contains(string(log), practice.PauseTask) {
		t.Errorf("the playbook never paused:\n%s", log)
	}
	c.isUpgraded("3.9")
}

func TestBothEvictionMistakesGetTheirOwnFindings(t *testing.T) {
	t.Parallel()
	const inverted = "soft eviction threshold is not above the hard one"
	rehearse(t, "eviction").check().exits(0).finds(finding.Warning, "eviction", node01, inverted, "1073741824 bytes", "104857600 bytes", "allocatable 16106127360 bytes")

	c := rehearse(t, "eviction", func(s *practice.Scenario, _ *practice.Options) {
		s.KubeletArguments["eviction-hard"], s.KubeletArguments["eviction-soft"] = s.KubeletArguments["eviction-soft"], s.KubeletArguments["eviction-hard"]
	})
	c.must(c.AddEvent(node01, "EvictionThresholdMet", "Attempting to reclaim memory", 10*time.Minute))
	report := c.check().exits(0).finds(finding.Warning, "eviction", node01, "transition", "5m").
		finds(finding.Warning, "memory-pressure", node01, "EvictionThresholdMet").finds(finding.OK, "memory-pressure", node02)
	if strings.Contains(report.stdout, inverted) {
		t.Error("thresholds in the right order were called inverted")
	}
}
