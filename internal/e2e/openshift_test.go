package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/practice"
)

func at(release, target string) func(*practice.Scenario, *practice.Options) {
	return func(s *practice.Scenario, _ *practice.Options) {
		s.MasterVersion, s.WorkerVersion, s.Target = release, release, target
	}
}

func TestOneClusterGoesFrom36To311(t *testing.T) {
	t.Parallel()
	for name, origin := range map[string]bool{"enterprise": false, "origin": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, "swap", at("3.6", "3.7"), func(s *practice.Scenario, _ *practice.Options) { s.Origin = origin })
			c.upgrade().exits(0)
			if c.isUpgraded("3.7", master1); !c.swapIsOn(node01) {
				t.Error("openshift_disable_swap=false was overridden before 3.9")
			}
			for _, release := range []string{"3.9", "3.10", "3.11"} {
				c.must(c.EnableRepository(release))
				c.run("upgrade", "--to", release, "--yes").exits(3).says("hosts:", "openshift_release=", "pins a release other than "+release)
				c.must(c.SetVariable("openshift_release", release))
				c.run("upgrade", "--to", release, "--yes", "-o", "json").exits(0)
				c.isUpgraded(release)
			}
			c.staysUnchanged(func() { c.run("check").exits(0).says("Nothing blocks") })
		})
	}
}

func TestAPatchUpdateRestartsEveryNodeOnItsNewPackages(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"3.9", "3.10", "3.11"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, "eviction", at(release, release), func(s *practice.Scenario, _ *practice.Options) { s.OlderPatch = true })
			installed := func(host string) string {
				build, err := c.Exec(t.Context(), host, "rpm -q atomic-openshift-node")
				c.must(err)
				return build
			}
			before := installed(node01)
			run := c.upgrade().exits(0)
			if c.isUpgraded(release); installed(node01) == before || installed(node01) != installed(master1) || !slices.Contains(run.stepsStarted(node01), "restart") {
				t.Errorf("node01 went from %s to %s", before, installed(node01))
			}
			if runs := c.PlaybookRuns(); !slices.Equal(runs, []string{"upgrade_control_plane.yml"}) {
				t.Errorf("playbooks run: %v", runs)
			}
			c.staysUnchanged(func() { c.upgrade().exits(0) })
		})
	}
}

func TestAPlaybookThatFailedIsQuotedAndRunAgainAlthoughTheMastersAreNew(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	c.FailPlaybookOnce(practice.LateTask)
	c.upgrade().fails("playbook", master1, "TASK [", practice.LateTask, "fatal: [").says("etcd-snapshot.db on " + master1)
	if got := c.Node(master1).Status.NodeInfo.KubeletVersion; !strings.HasPrefix(got, "v1.9.") {
		t.Fatalf("the master runs %s, so this test would show nothing", got)
	}
	c.upgrade().exits(0)
	if c.isUpgraded("3.9"); len(c.PlaybookRuns()) != 2 {
		t.Errorf("playbooks run: %v", c.PlaybookRuns())
	}
}

func TestAPlaybookOutlivesNodeliftAndIsTakenUpNotRepeated(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	resume := c.HoldPlaybook(practice.PauseTask)
	showsTheTask := func(e event.Event) bool {
		return e.Type == event.StepWaiting && strings.Contains(e.Message, practice.PauseTask)
	}
	c.upgradeUntil(showsTheTask, kill)
	c.upgradeUntil(showsTheTask, func(*os.Process) { resume() }).exits(0).says("taking up the command")
	if c.isUpgraded("3.9"); len(c.PlaybookRuns()) != 1 {
		t.Errorf("playbooks run: %v", c.PlaybookRuns())
	}
}

func TestMastersUpgradedByHandAreMendedOrVerifiedAndNotUpgradedAgain(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "scheduler")
	_, err := c.Exec(t.Context(), master1, "cd /usr/share/ansible/openshift-ansible && ansible-playbook -i /etc/ansible/hosts playbooks/byo/openshift-cluster/upgrades/v3_9/upgrade_control_plane.yml")
	c.must(err)
	c.upgrade().exits(0)
	for _, host := range c.Hosts("master") {
		c.controllersAreUp(host)
	}
	if c.isUpgraded("3.9"); len(c.PlaybookRuns()) != 1 {
		t.Errorf("playbooks run: %v", c.PlaybookRuns())
	}
}

func TestControllersThatDoNotStayUpFailTheRunBeforeAnyWorker(t *testing.T) {
	t.Parallel()
	for _, scenario := range []string{"swap", "eviction"} { // a unit, and a static pod
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, scenario)
			c.replace(c.Path(master1, policyFile), "NoDiskConflict", "Invented")
			c.check().finds(finding.Warning, "scheduler-policy", master1, "Invented")
			run := c.upgrade().fails("control-plane", master1, "crash loop", "Predicate type not found for Invented", "Cause: The scheduler policy names Invented")
			if slices.Contains(run.stepsStarted(node01), "cordon") {
				t.Error("a worker was started")
			}
		})
	}
}

func TestWhatThePlaybookNeedsIsCheckedFirst(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "scheduler")
	c.staysUnchanged(func() {
		c.check("--limit", master1+",nodes:!masters").exits(3).finds(finding.Blocker, "upgrade-path", "", "beyond --limit", "master2")
		c.check("--playbook-dir", "/usr/share").exits(3).finds(finding.Blocker, "playbook", "", "v3_9/upgrade_control_plane.yml")
		c.check("--playbook-host", node01).exits(3).finds(finding.Blocker, "playbook", "", "has no ansible-playbook")
	})
	c.write(master1, "/usr/share/ansible/openshift-ansible/openshift-ansible.spec", "Name: openshift-ansible\nVersion:        3.7.129\n")
	c.check().exits(3).finds(finding.Blocker, "playbook", "", "are version 3.7.129", "needs those of 3.9")
}

func TestTheOperatorsCordonOnAMasterOutlastsThePlaybook(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "eviction")
	c.SetUnschedulable(master1, true)
	c.upgrade().exits(0)
	c.isUpgraded("3.10", master1)
}

func TestSettingsThatTheNodeGroupWouldDropBlockWithTheirEdits(t *testing.T) {
	t.Parallel()
	for _, scenario := range []string{"tour", "eviction"} { // the ConfigMap exists, and it is yet to be made
		c := rehearse(t, scenario)
		c.replace(c.Path(node01, "/etc/origin/node/node-config.yaml"), "kubeletArguments:\n", "kubeletArguments:\n  max-pods:\n  - \"40\"\n")
		c.check().exits(3).finds(finding.Blocker, "node-config", node01, `{"key":"kubeletArguments.max-pods","value":["40"]}`).finds(finding.Planned, "node-config", node02)
	}
}

func TestWorkersThatNodeliftCannotHandleGoThroughThePlaybookOneAtATime(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		scenario, why string
		adjust        func(*practice.Scenario, *practice.Options)
		args          []string
		native        []string
	}{
		"containerized": {scenario: "swap", why: "container", adjust: func(s *practice.Scenario, _ *practice.Options) { s.Containerized = []string{node01} }, native: []string{node02}},
		"atomic":        {scenario: "eviction", why: "Atomic", adjust: func(s *practice.Scenario, _ *practice.Options) { s.Atomic = []string{node01} }, native: []string{node02}},
		"hook": {scenario: "eviction", why: "openshift_node_upgrade_hook", adjust: func(s *practice.Scenario, _ *practice.Options) {
			s.Variables = []string{"openshift_node_upgrade_hook=/usr/share/hook.yml"}
		}},
		"flag": {scenario: "swap", why: "--delegate-workers", adjust: func(*practice.Scenario, *practice.Options) {}, args: []string{"--delegate-workers"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, tc.scenario, tc.adjust)
			c.write(master1, "/usr/share/hook.yml", "- debug: msg=hook\n")
			c.check(tc.args...).exits(0).finds(finding.Planned, "version", node01, "vendor's playbook", tc.why)
			run := c.upgrade(tc.args...).exits(0)
			c.isUpgraded(c.scenario.Target)
			for _, host := range c.Workers() {
				steps := run.stepsStarted(host)
				drain, playbook, ready := slices.Index(steps, "drain"), slices.Index(steps, "playbook"), slices.Index(steps, "ready")
				if native := slices.Contains(tc.native, host); native != (playbook < 0) || (!native && (drain > playbook || playbook > ready)) {
					t.Errorf("%s got %v", host, steps)
				}
			}
			if ranHook := slices.ContainsFunc(c.Changes(), func(change string) bool { return strings.Contains(change, "hook") }); ranHook != (name == "hook") {
				t.Errorf("a hook ran: %t", ranHook)
			}
		})
	}
}

func TestExtraVariablesReachThePlaybookInAFileThatDoesNotStay(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "swap")
	const secret = "correct-horse-battery"
	state := t.TempDir()
	run := c.upgrade("--limit", "masters", "-e", "oreg_auth_password="+secret, "--state-dir", state).exits(0)
	stored := c.files()
	journals, _ := filepath.Glob(state + "/runs/*")
	journal, err := os.ReadFile(journals[0])
	c.must(err)
	stored["journal"], stored["output"] = string(journal), run.stdout+run.stderr
	for name, content := range stored {
		if strings.Contains(content, secret) {
			t.Errorf("the secret is in %s", name)
		}
	}
}

func TestThePlaybookDoesNotStartOnceAnEtcdMemberHasGoneDown(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "scheduler")
	c.upgradeUntil(starts("download", node01), func(*os.Process) { c.must(c.StopEtcd("master3.practice.test")) }, "--ready-timeout", "3s").
		fails("playbook", master1, "etcd lacks master3")
	if runs := c.PlaybookRuns(); len(runs) > 0 {
		t.Errorf("playbooks run: %v", runs)
	}
}

func TestTheInventorysOwnDiskThresholdCounts(t *testing.T) {
	t.Parallel()
	rehearse(t, "tour").check("-e", "openshift_check_min_host_disk_gb=500").exits(3).finds(finding.Blocker, "disk", node01, "/var", "466 GiB")
}
