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

const (
	cp1 = "cp1.practice.test"
	cp2 = "cp2.practice.test"
	cp3 = "cp3.practice.test"
)

// kubeadmCluster is at 1.34.1. Its repositories go up to 1.35.2 and 1.36.2.
func kubeadmCluster(t *testing.T, masters, workers int, adjust ...func(*practice.Scenario)) rehearsal {
	t.Helper()
	return rehearse(t, "kubeadm", func(s *practice.Scenario, _ *practice.Options) {
		s.Masters, s.Compute = masters, workers
		for _, change := range adjust {
			change(s)
		}
	})
}

func (c rehearsal) runs(version string) {
	c.t.Helper()
	c.isSettled("v"+version, nil)
}

func (r ran) kubeadmCommands() (lines []string) {
	for _, e := range r.eventsOf(event.StepStarted, "") {
		if e.Step == "kubeadm-upgrade" {
			lines = append(lines, e.Host+": "+strings.TrimPrefix(e.Message, "Run "))
		}
	}
	return lines
}

func (c rehearsal) snapshots() []string {
	files, err := filepath.Glob(c.Path(cp1, "/var/lib/nodelift/backups") + "/*/etcd-snapshot.db")
	c.must(err)
	return files
}

func TestThreeControlPlanesAreUpgradedBeforeAnyKubelet(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 3, 2, func(s *practice.Scenario) { s.SwapOn = []string{cp2, node01} })
	run := c.upgrade().exits(0)
	c.runs("1.35.2")
	want := []string{cp1 + ": kubeadm upgrade apply --yes v1.35.2", cp2 + ": kubeadm upgrade node", cp3 + ": kubeadm upgrade node", node01 + ": kubeadm upgrade node", node02 + ": kubeadm upgrade node"}
	if got := run.kubeadmCommands(); !slices.Equal(got, want) {
		t.Errorf("kubeadm ran as %q", got)
	}
	if c.swapIsOn(cp2) || c.swapIsOn(node01) || len(c.snapshots()) != 1 {
		t.Errorf("swap is left on, or the snapshots are %q", c.snapshots())
	}
	c.staysUnchanged(func() { c.upgrade().exits(0).says("Nothing to do") })
}

func TestEveryShapeOfKubeadmClusterIsUpgraded(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]struct {
		masters, workers int
		adjust           func(*practice.Scenario)
		told             string
	}{
		"one node":           {1, 0, func(s *practice.Scenario) { s.SwapOn = []string{cp1} }, "every workload is down"},
		"two control planes": {2, 0, func(s *practice.Scenario) { s.SwapOn = nil }, "fewer than three members"},
		"external etcd":      {1, 1, func(s *practice.Scenario) { s.ExternalEtcd = 3 }, "backed up, and not upgraded"},
		"dnf":                {1, 1, func(s *practice.Scenario) { s.RPM = true }, "Switch dnf to the repository of 1.35"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := kubeadmCluster(t, shape.masters, shape.workers, shape.adjust)
			c.upgrade().exits(0).says(shape.told)
			if c.runs("1.35.2"); len(c.snapshots()) != 1 {
				t.Errorf("the snapshots are %q", c.snapshots())
			}
		})
	}
}

func TestSeveralMinorsGoInOneRunAndSurviveAKill(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1)
	c.run("plan", "--to", "1.36").exits(0).says("1.35.2", "1.36.2")
	c.run("check", "--to", "1.37", "-o", "json").exits(3).finds(finding.Blocker, "packages", node01)

	c.upgradeUntil(starts("packages", node01), kill, "--to", "1.36")
	run := c.upgrade("--to", "1.36").exits(0).says("Upgraded 2 nodes to 1.36.2")
	c.runs("1.36.2")
	if plans := run.eventsOf(event.Planned, ""); len(plans) != 2 || !slices.Equal(plans[0].Plan.Later, []string{"1.36.2"}) {
		t.Errorf("the plans are %+v", plans)
	}
	if len(c.snapshots()) != 2 {
		t.Errorf("each minor needs its own snapshot, and there are %q", c.snapshots())
	}
}

func TestWhatALaterMinorRefusesBlocksTheFirst(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1)
	c.write(node01, "/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--feature-gates=HonorPVReclaimPolicy=true\n")
	c.check().exits(0)
	c.staysUnchanged(func() { c.upgrade("--to", "1.36").exits(3).says("HonorPVReclaimPolicy is removed in 1.36") })
}

func TestAKilledApplyIsTakenUpWhereItBegan(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 3, 1)
	c.upgradeUntil(waitsIn("kubeadm-upgrade", cp1, ""), kill)
	c.upgradeUntil(waitsIn("kubeadm-upgrade", cp2, ""), kill)
	c.upgrade().exits(0)
	c.runs("1.35.2")
}

func TestAMemberThatGoesDownHoldsTheNextControlPlane(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 3, 1)
	run := c.upgradeUntil(starts("etcd-snapshot", cp1), func(*os.Process) { c.must(c.StopEtcd(cp3)) }, "--ready-timeout", "3s")
	if run.fails("kubeadm-upgrade", cp1, "gave up", "cp3"); len(c.Violations()) > 0 {
		t.Errorf("violations: %q", c.Violations())
	}
}

func TestAnEtcdThatCannotBeAskedIsPassedOverOnlyWithAWaiver(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 3, 1)
	for _, host := range c.Hosts("master") {
		c.replace(c.Path(host, "/etc/kubernetes/manifests/kube-apiserver.yaml"), "--etcd-cafile=", "--etcd-cafile=/gone")
	}
	c.staysUnchanged(func() { c.run("roll", "--limit", cp1, "--yes").exits(3).says("etcd cannot be asked") })

	// On a control plane that an earlier run began, that is no blocker. The quorum still has to be seen.
	c.write(cp1, "/var/lib/nodelift/intent.json", `{"run": "earlier", "operation": "roll"}`)
	c.run("roll", "--limit", cp1, "--yes", "-o", "json", "--ready-timeout", "2s").fails("peers", cp1, "credentials cannot be read")
	c.isInService(cp1)
	c.run("roll", "--limit", cp1, "--yes", "--ignore-check", "etcd").exits(0)
}

func TestPatchesArePassedOnAndOwnSettingsSurvive(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1)
	const config = "/var/lib/kubelet/config.yaml"
	c.write(node01, config, c.read(node01, config)+"maxPods: 250\npodPidsLimit: 100\n")
	c.check("--patches", "/etc/patches").exits(3).finds(finding.Blocker, "requirements", node01, "/etc/patches")
	for _, name := range []string{cp1, node01} {
		c.write(name, "/etc/patches/kubeletconfiguration+merge.yaml", "podPidsLimit: 4096\n")
	}
	c.upgrade("--patches", "/etc/patches").exits(0)
	if now := c.read(node01, config); !strings.Contains(now, "maxPods: 250") || !strings.Contains(now, "podPidsLimit: 4096") {
		t.Errorf("the file lacks the host's own setting or the patch's:\n%s", now)
	}
}

func TestOnlyTheKubeletIsInstalledUnderTheCordon(t *testing.T) {
	t.Parallel()
	var installs []string
	for _, e := range kubeadmCluster(t, 1, 1).upgrade().exits(0).eventsOf(event.StepStarted, node01) {
		if e.Step == "cordon" || strings.HasPrefix(e.Message, "Install ") {
			installs = append(installs, strings.TrimSuffix(e.Message, " 1.35.2-1.1"))
		}
	}
	if want := []string{"Install kubeadm, kubectl", "Cordon the node", "Install kubelet"}; !slices.Equal(installs, want) {
		t.Errorf("got %q, want %q", installs, want)
	}
}

func TestAWorkerIsRolledBackOnAptAndDnf(t *testing.T) {
	t.Parallel()
	for file, rpm := range map[string]bool{"/etc/default/kubelet": false, "/etc/sysconfig/kubelet": true} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			c := kubeadmCluster(t, 1, 1, func(s *practice.Scenario) { s.RPM = rpm })
			c.upgradeUntil(starts("drain", node01), func(*os.Process) { c.write(node01, file, "KUBELET_EXTRA_ARGS=--pod-infra-container-image=pause\n") }).
				fails("ready", node01, "pod-infra-container-image")
			c.run("rollback", node01, "--yes", "-o", "json").exits(0)
			if c.isInService(node01); c.Node(node01).Status.NodeInfo.KubeletVersion != "v1.34.1" {
				t.Errorf("the worker runs %s", c.Node(node01).Status.NodeInfo.KubeletVersion)
			}
		})
	}
}

func asKubespray(s *practice.Scenario) { s.Kubespray = true }

func TestKubesprayIsDrivenThroughItsOwnPlaybook(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 3, 2, asKubespray)
	c.check().exits(0).finds(finding.Planned, "version", node01, "1.35.2 by Kubespray's playbook").finds(finding.Warning, "upgrade-path", "", "kube_version is 1.34.1")
	c.run("check", "--to", "1.35.9", "-o", "json").exits(3).finds(finding.Blocker, "upgrade-path", "", "checksums for 1.35.9")

	run := c.upgrade().exits(0)
	c.runs("1.35.2")
	for _, change := range c.Changes() {
		if strings.Contains(change, "apt-get") || (strings.HasPrefix(change, "playbook: kubectl") && strings.Contains(change, "node0")) {
			t.Errorf("a package was installed, or the playbook drained a worker: %s", change)
		}
	}
	if steps := run.stepsStarted(node02); !slices.Equal(steps, []string{"cordon", "drain", "playbook", "config-wait", "restart", "ready", "uncordon", "workloads"}) {
		t.Errorf("a worker's steps were %q", steps)
	}
	c.run("roll", "--limit", node01, "--yes", "-o", "json").exits(0)
}

func TestALimitThatKubesprayWouldExceedIsRefused(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1, asKubespray, func(s *practice.Scenario) { s.ExternalEtcd = 3 })
	c.check("--limit", cp1).exits(3).finds(finding.Blocker, "upgrade-path", "", "etcd1.practice.test")
	c.check("--limit", cp1+",etcd").exits(0)
}

func TestAFailedKubesprayPlaybookLeavesNoCordonBehind(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1, asKubespray)
	c.FailPlaybookOnce("kubernetes/node : Restart kubelet")
	c.upgrade().fails("playbook", cp1)
	c.upgrade().exits(0)
	c.runs("1.35.2")
}
