package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

func TestTheTourEndsUpgradedAndASecondRunChangesNothing(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	const fstab = "/dev/sda1 / xfs defaults 0 0\r\n#/dev/sdb2 none swap sw 0 0\n/dev/sdc1 /srv/swapdata xfs defaults 0 2\n\n%/var/swapfile\tswap\tswap\tdefaults 0 0"
	c.write(node01, "/etc/fstab", strings.Replace(fstab, "%", "", 1))
	yumConf := c.read(node01, "/etc/yum.conf")
	c.SetUnschedulable(node02, true)
	state := t.TempDir()

	run := c.upgrade("--state-dir", state, "--limit", "!"+node02).exits(0)
	want := []string{"download", "images", "cordon", "drain", "swap-off", "stop", "packages", "bootstrap", "start", "config-wait", "restart", "ready", "uncordon", "workloads"}
	if diff := cmp.Diff(want, run.stepsStarted(infra1)); diff != "" {
		t.Error(diff)
	}
	if steps := run.stepsStarted(node02); len(steps) > 0 {
		t.Errorf("a host outside --limit got %v", steps)
	}
	journal, err := os.Stat(run.events()[len(run.events())-1].Outcome.Journal)
	if err != nil || journal.Mode().Perm() != 0o600 || journal.Size() < int64(len(run.stdout)) {
		t.Errorf("the journal is %v, %v", journal, err)
	}
	c.upgrade().exits(0)

	c.isUpgraded("3.10", node02)
	if got := c.read(node01, "/etc/fstab"); got != strings.Replace(fstab, "%", "#", 1) || c.swapIsOn(node01) {
		t.Errorf("fstab is %q, swap on: %t", got, c.swapIsOn(node01))
	}
	if got := c.read(node01, "/etc/yum.conf"); !slices.Equal(slices.Sorted(strings.FieldsSeq(got)), slices.Sorted(strings.FieldsSeq(yumConf))) {
		t.Errorf("the excluders were %q, and are %q", yumConf, got)
	}
	for _, file := range []string{"/etc/fstab", "/etc/origin/node/node-config.yaml", "/etc/origin/node/server.key"} {
		if backups, _ := filepath.Glob(c.Path(node01, "/var/lib/nodelift/backups") + "/*" + file); len(backups) != 1 {
			t.Errorf("backups of %s: %v", file, backups)
		}
	}
	c.staysUnchanged(func() { c.upgrade().exits(0).says("Nothing to do") })
}

func TestTheReferenceClusterGoesFirstAloneThenWithinItsLimit(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "late-config")
	run := c.upgrade().exits(0)
	c.isUpgraded("3.10")
	if peak := c.PeakUnavailable(); peak != 4 {
		t.Errorf("%d nodes were out at once; 20%% of 23 is 4", peak)
	}
	events := run.events()
	firstDone := slices.IndexFunc(events, func(e event.Event) bool { return e.Type == event.StepDone && e.Step == "workloads" })
	if slices.ContainsFunc(events[:firstDone], func(e event.Event) bool { return e.Step == "cordon" && e.Host != infra1 }) {
		t.Error("the first worker did not go alone")
	}
	if recap := events[len(events)-1].Outcome.Hosts; len(recap) != 27 {
		t.Errorf("the recap has %d hosts", len(recap))
	}
}

func TestOnlyAnUpgradeWithConsentChangesAnything(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.staysUnchanged(func() {
		c.run("check").exits(0).says("PLANNED  swap", "Nothing blocks the upgrade to 3.10.")
		c.run().exits(0).says("Nothing blocks the upgrade")
		c.run("plan", "--to", "v3.10").exits(0).says("+#/var/swapfile swap swap defaults 0 0", "config-wait")
		c.run("upgrade", "--to", "3.10").exits(2).says("config-wait", "--yes")
		c.run("--to", "3.10").exits(2).says("--yes")
		c.run("roll").exits(2).says("--yes")
	})
}

func TestCheckGivesEveryHostEveryCheck(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "late-config")
	c.SetReachable(node02, false)
	report := c.check("--kubeconfig", c.Kubeconfig()).exits(3)
	for _, host := range c.Hosts("lb", "master", "infra", "compute") {
		for _, check := range []string{"ssh", "node", "version", "swap", "disk", "packages", "node-config", "scheduler-policy", "eviction", "memory-pressure", "drain"} {
			if f := report.worst(check, host); host == node02 && f.Severity == finding.OK {
				t.Errorf("a check that could not look passed: %+v", f)
			}
		}
	}
}

func TestHeadlessLinesAreStampedAndEndInARecap(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	run := c.run("roll", "--yes").exits(0).says("Rolled 6 nodes.")
	for _, pattern := range []string{`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d  node01\S+ +restart +Restart `, `(?m)^master2\S+ +done +3\.10 `, `(?m)^node02\S+ +done +3\.9 `} {
		if !regexp.MustCompile(pattern).MatchString(run.stdout) {
			t.Errorf("no line matches %s:\n%s", pattern, run.stdout)
		}
	}
	if c.PeakUnavailable() != 1 || len(c.Violations()) > 0 {
		t.Errorf("%d nodes were out at once; violations %q", c.PeakUnavailable(), c.Violations())
	}
}

func TestAConfigThatNeverComesFailsWithTheSyncPodsLastLines(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.BlockSync(infra1, true)
	run := c.upgrade("--config-timeout", "2s").fails("config-wait", infra1, "node-config.yaml", "the file does not exist", "The last lines of the sync pod openshift-node/").
		says("Left cordoned: " + infra1)
	if steps := run.stepsStarted(node01); !slices.Equal(steps, []string{"download", "images"}) {
		t.Errorf("the next node got %v", steps)
	}
	c.BlockSync(infra1, false)
	c.upgrade().exits(0)
	c.isUpgraded("3.10")
}

func TestACrashLoopFailsWithTheFatalLineAlthoughTheNodeSaysReady(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.replace(c.Path(infra1, "/etc/origin/node/node-config.yaml"), "kubeletArguments:\n", "kubeletArguments:\n  no-such-flag:\n  - x\n")
	c.run("roll", "--limit", "nodes:!masters", "--yes", "-o", "json").fails("ready", infra1, "crash loop", "no-such-flag")
	c.isInService(node01)
}

func TestSwapThatDoesNotFitIntoMemoryStaysOnAndTheNodeGoesBack(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.write(infra1, "/proc/swaps", "Filename Type Size Used Priority\n/var/swapfile file 8388608 6291456 -1\n")
	c.write(infra1, "/proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable: 2097152 kB\n")
	fstab := c.read(infra1, "/etc/fstab")
	c.upgrade().fails("swap-off", infra1, "6.0 GiB", "2.0 GiB")
	if c.isInService(infra1); !c.swapIsOn(infra1) || c.read(infra1, "/etc/fstab") != fstab {
		t.Error("swap was touched")
	}
}

func TestSwapThatTheNodeIsSetToAcceptIsKept(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour", withKubeletArguments(map[string][]string{"fail-swap-on": {"false"}}))
	c.check().finds(finding.OK, "swap", node01, "is kept", "fail-swap-on")
	c.upgrade("--limit", node01).exits(0)
	if !c.swapIsOn(node01) {
		t.Error("swap went off")
	}
}

func TestANodeWhoseInstallFailsBeforeChangingAnythingGoesBackIntoService(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.upgradeUntil(starts("cordon", infra1), func(*os.Process) { c.write(node01, "/etc/yum.repos.d/redhat.repo", "") }).
		fails("packages", node01, "No package").says("No node is left cordoned")
	c.isInService(node01)
	if state, err := c.Exec(t.Context(), node01, "systemctl is-active atomic-openshift-node && systemctl is-active openvswitch && /sbin/atomic-openshift-excluder status"); err != nil || len(c.Violations()) > 0 {
		t.Errorf("%s %v; violations %q", state, err, c.Violations())
	}
}

func TestSwapThatFstabDoesNotNameStaysOffToo(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.write(node01, "/proc/swaps", c.read(node01, "/proc/swaps")+"/dev/sda3 partition 1048576 0 -2\n")
	c.write(node01, "/etc/waagent.conf", "ResourceDisk.EnableSwap=y\nResourceDisk.SwapSizeMB=2048\n")
	c.write(node01, "/etc/rc.local", "#!/bin/sh\nswapon /dev/sda3\n")
	c.write(node01, "/etc/cron.d/swap", "@reboot root swapon /dev/sda3\n")
	c.check().exits(0).finds(finding.Warning, "swap", node01, "/etc/cron.d/swap")
	c.upgrade("--limit", node01).exits(0)
	if c.swapIsOn(node01) || !strings.HasPrefix(c.read(node01, "/etc/waagent.conf"), "ResourceDisk.EnableSwap=n\n") || c.read(node01, "/etc/rc.local") != "#!/bin/sh\n: #swapon /dev/sda3\n" {
		t.Error("swap is on, or would come back")
	}
	if slices.ContainsFunc(c.Changes(), func(change string) bool { return strings.Contains(change, "waagent") }) || len(c.Violations()) > 0 {
		t.Errorf("changes %q, violations %q", c.Changes(), c.Violations())
	}
}
