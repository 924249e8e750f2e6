package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/host"
)

func (c rehearsal) maintainArgs(args ...string) []string {
	return append([]string{"roll", "-i", c.Inventory(), "--yes", "-o", "json"}, args...)
}

func (c rehearsal) maintain(args ...string) ran {
	c.t.Helper()
	return nodelift(c.t, c.maintainArgs(args...)...)
}

func (c rehearsal) localFile(content string) string {
	file := filepath.Join(c.t.TempDir(), "it's a file")
	c.must(os.WriteFile(file, []byte(content), 0o600))
	return file
}

func (c rehearsal) reboots(name string) int {
	return len(slices.DeleteFunc(c.Changes(), func(change string) bool { return change != name+": systemctl reboot" }))
}

func TestARollRunsAScriptAndRebootsEachHostOnce(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 3, 1)
	bootID := c.read(node01, host.BootIDFile)
	args := c.maintainArgs("--reboot", "--run", c.localFile("\uFEFF#!/bin/sh\r\necho patched >>/etc/log\r\n"))
	watch(t, exec.CommandContext(t.Context(), binary, args...), cue{waitsIn("reboot", node01, ""), kill})
	// Until the host is back, preflight finds it unreachable.
	for run := nodelift(t, args...); run.code != 0; run = nodelift(t, args...) {
		run.exits(3)
	}
	c.runs("1.34.1")
	for _, name := range []string{cp1, cp2, cp3, node01} {
		if log := c.read(name, "/etc/log"); log != "patched\n" || c.reboots(name) != 1 {
			t.Errorf("%s was rebooted %d times, and the script left %q", name, c.reboots(name), log)
		}
	}
	if c.swapIsOn(node01) || c.read(node01, host.BootIDFile) == bootID {
		t.Error("the worker has its swap back, or its old boot id")
	}
}

func TestOnlyAHostThatNeedsItIsRebooted(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 2)
	c.must(c.UpdateKernel(node02))
	c.maintain("--limit", "node0*", "--reboot=if-needed").exits(0).says("/var/run/reboot-required exists")
	if c.runs("1.34.1"); c.reboots(node01) != 0 || c.reboots(node02) != 1 {
		t.Errorf("the changes were %q", c.Changes())
	}
}

func TestAHostThatAScriptOrABootHasSpoiledStaysCordoned(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]struct{ script, step, text string }{
		"failure": {"echo no space left; exit 7", "run", "no space left"},
		"swap":    {"sed -i 's/^#//' /etc/fstab", "recheck", "swap is back"},
		"version": {"apt-get install -y --allow-change-held-packages kubelet=1.34.2-1.1", "recheck", "a roll changes no version"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := kubeadmCluster(t, 1, 2)
			run := c.maintain("--limit", "node0*", "--reboot", "--run", c.localFile(spoil.script)).fails(spoil.step, node01, spoil.text)
			if !c.Node(node01).Spec.Unschedulable || len(run.stepsStarted(node02)) > 0 {
				t.Errorf("the host is in service, or the next one had the steps %q", run.stepsStarted(node02))
			}
		})
	}
}

func TestABadScriptIsRefusedBeforeAnyHostIsAsked(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1)
	c.staysUnchanged(func() {
		c.maintain("--run", "apt-get upgrade").exits(2).says("not a command")
		c.maintain("--run", c.localFile(" \n")).exits(2).says("is empty")
		c.maintain("--run", c.localFile("\xff\xfee\x00")).exits(2).says("UTF-8")
		c.maintain("--run", c.localFile(strings.Repeat("#", 1<<20+1))).exits(2).says("limit of 1 MiB")
		c.maintain("--reboot=sometimes").exits(2).says("if-needed")
	})
}

func TestHooksAreCalledInOrderAndAGateHoldsTheRun(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1)
	dir := t.TempDir()
	calls, healed := filepath.Join(dir, "calls"), filepath.Join(dir, "healed")
	record := `echo "$NODELIFT_HOOK $NODELIFT_HOST $NODELIFT_STEP $NODELIFT_RESULT" >>` + host.Quote(calls)
	args := c.maintainArgs("--limit", node01, "--hook-before-drain", "[ -e "+host.Quote(healed)+" ] || { echo still healing; exit 1; }; "+record,
		"--hook-before-uncordon", record, "--hook-after-node", record+"; echo chat is down; exit 1", "--hook-on-failure", record, "--hook-at-end", record)

	watch(t, exec.CommandContext(t.Context(), binary, args...), cue{waitsIn("before-drain", node01, "still healing"), func(*os.Process) {
		c.isInService(node01)
		c.must(os.WriteFile(healed, nil, 0o600))
	}}).exits(0).says("the after-node hook failed", "chat is down")
	c.must(os.Remove(healed))
	failed := nodelift(t, append(args, "--hook-timeout", "2s")...).fails("before-drain", node01, "still healing")

	got, err := os.ReadFile(calls)
	c.must(err)
	want := strings.ReplaceAll("before-drain H drain \nbefore-uncordon H uncordon \nafter-node H workloads \nat-end   R\non-failure H before-drain failed\nat-end   failed\n", "H", node01)
	if want = strings.Replace(want, "R", string(event.Succeeded), 1); string(got) != want {
		t.Errorf("the hooks were called as\n%swant\n%s", got, want)
	}
	if strings.Contains(failed.stdout, "NODELIFT_HOOK") {
		t.Error("a hook's text, which may hold a secret, is in the events")
	}
	c.maintain("--limit", node01, "--hook-before-uncordon", "no-such-program").fails("before-uncordon", node01, "cannot be run")
}

func TestAHookIsToldNoSecret(t *testing.T) {
	t.Parallel()
	c := kubeadmCluster(t, 1, 1)
	const secret = "correct-horse"
	told := filepath.Join(t.TempDir(), "told")
	tell := `echo "$NODELIFT_MESSAGE" >>` + host.Quote(told)
	c.maintain("--limit", node01, "-e", "ansible_become_password="+secret, "--run", c.localFile("echo it was "+secret+"; exit 1"), "--hook-on-failure", tell, "--hook-at-end", tell).exits(1)
	got, err := os.ReadFile(told)
	if c.must(err); strings.Count(string(got), "it was") < 2 || strings.Contains(string(got), secret) {
		t.Errorf("the hooks were told:\n%s", got)
	}
}
