//go:build lab

package lab

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// TestContainers checks that container nodes are fenced off from the machine. It reads the fences, and tries none.
func TestContainers(t *testing.T) {
	here := func(t *testing.T, script string) string {
		t.Helper()
		out, err := output(command(t.Context(), "sh", "-ec", script))
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	const settings = "cd /proc/sys; grep '' vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/* net/ipv4/ip_forward"
	before := here(t, settings)

	l, err := Up(t.Context(), t.Output(), Quick)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Down(); err != nil {
			t.Error(err)
		}
	})
	if after := here(t, settings); after != before {
		t.Errorf("the machine's settings went from\n%sto\n%s", before, after)
	}

	const module, rawIO, boot, clock = 16, 17, 22, 25 // the numbers of capabilities
	for _, check := range []struct{ name, script, want string }{
		{"capabilities are dropped", fmt.Sprintf(`echo $((0x$(awk '/^CapBnd/ {print $2}' /proc/1/status) & %d))`, 1<<module|1<<rawIO|1<<boot|1<<clock), "0"},
		{"system calls are filtered", "grep ^Seccomp: /proc/1/status", "Seccomp:\t2"},
		{"the kernel's settings are read-only", "test -w /proc/sys/vm/swappiness || echo so", "so"},
		{"there is no swap", "wc -l </proc/swaps", "1"},
		{"there is no udev", "systemctl is-active systemd-udevd || true", "inactive"},
		{"there is no disk to open", "find /dev -type b", ""},
		{"no unit has failed", "systemctl is-system-running || true", "running"},
	} {
		t.Run(check.name, func(t *testing.T) {
			if got, err := l.SSH(t.Context(), "w1", check.script); err != nil || strings.TrimSpace(got) != check.want {
				t.Errorf("got %q, %v; want %q", got, err, check.want)
			}
		})
	}

	members := func(t *testing.T) string {
		return here(t, "grep -ls "+l.namespace()+" /proc/[0-9]*/cgroup | cut -d/ -f3")
	}
	t.Run("every cgroup is below the caller's", func(t *testing.T) {
		for pid := range strings.FieldsSeq(members(t)) {
			theirs, err := os.ReadFile("/proc/" + pid + "/cgroup")
			if err != nil {
				continue // it has ended
			}
			for own := range strings.FieldsSeq(here(t, "cat /proc/self/cgroup")) {
				if !strings.Contains(string(theirs), strings.TrimSuffix(own, "/")+"/"+l.namespace()) {
					t.Fatalf("process %s has left %s for\n%s", pid, own, theirs)
				}
			}
		}
	})

	t.Run("down leaves nothing", func(t *testing.T) {
		pids := strings.Fields(members(t))
		traces := fmt.Sprintf("{ losetup --all; cat /proc/mounts; find %s -type d; } | grep -F -e %s/ -e %s || true", cgroupRoot, l.runDir(), l.namespace())
		if found := here(t, traces); len(pids) == 0 || strings.Count(found, "/dev/loop") != len(Quick.nodes) {
			t.Fatalf("to begin with, found the processes %v and\n%s", pids, found)
		}
		if err := l.stop(); err != nil {
			t.Fatal(err)
		}
		for _, pid := range pids {
			if commandLine, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(commandLine) > 0 {
				t.Errorf("process %s is still running: %q", pid, commandLine)
			}
		}
		if left := here(t, traces); left != "" {
			t.Errorf("left behind:\n%s", left)
		}
	})
}
