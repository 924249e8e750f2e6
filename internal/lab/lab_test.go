//go:build lab

package lab

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestLab checks what the tests of the product take for granted.
func TestLab(t *testing.T) {
	l, err := Up(t.Context(), t.Output(), Standard)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Down(); err != nil {
			t.Error(err)
		}
	})

	ssh := func(t *testing.T, node, script string) string {
		t.Helper()
		out, err := l.SSH(t.Context(), node, "set -e\n"+script)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(out)
	}

	t.Run("guests are distinct machines", func(t *testing.T) {
		identities := map[string]bool{}
		for _, n := range Standard.nodes {
			for line := range strings.Lines(ssh(t, n.Name, "cut -d' ' -f2 /etc/machine-id /etc/ssh/ssh_host_*.pub")) {
				identities[strings.TrimSpace(line)] = true
			}
		}
		if len(identities) != 3*len(Standard.nodes) {
			t.Errorf("want a machine ID and two host keys of its own for each guest, got %v", identities)
		}
	})

	t.Run("ops gets root under strict host key checking", func(t *testing.T) {
		for _, n := range Standard.nodes {
			out, err := output(l.Command(t.Context(), "ssh", "-F", "none", "-i", l.runFile(opsKey), "-o", "BatchMode=yes",
				"-o", "StrictHostKeyChecking=yes", "-o", "UserKnownHostsFile="+l.runFile(knownHosts),
				"ops@"+n.Address(), "hostname; id -un; sudo -n id -un"))
			if want := n.Name + "\nops\nroot\n"; err != nil || out != want {
				t.Errorf("got %q, %v; want %q", out, err, want)
			}
		}
	})

	t.Run("clocks are set", func(t *testing.T) {
		for _, n := range Standard.nodes {
			before := time.Now().Unix()
			guest, _ := strconv.ParseInt(ssh(t, n.Name, "date +%s"), 10, 64)
			if after := time.Now().Unix(); guest < before-2 || guest > after+2 {
				t.Errorf("%s says %d, between %d and %d here", n.Name, guest, before, after)
			}
		}
	})

	for _, check := range []struct{ name, node, script, want string }{
		{"packages are held", "w1", "apt-mark showhold", "kubeadm\nkubectl\nkubelet"},
		{"the first version is installed", "w1", "kubelet --version", "Kubernetes v" + FromVersion},
		{"later versions are on offer", "w2", "apt-cache madison kubeadm | awk '{print $3}'",
			fmt.Sprintf("%s-1.1\n%s-1.1\n%s-1.1", LastVersion, NextVersion, FromVersion)},
		{"a later image runs", "w2", fmt.Sprintf("ctr -n k8s.io run --rm %skube-apiserver:v%s check kube-apiserver --version",
			imageRepository, NextVersion), "Kubernetes v" + NextVersion},
		{"swap goes on and off", "w1", `fallocate -l 16M /swap; chmod 600 /swap; mkswap -q /swap
			swapon /swap; swapon --show=NAME --noheadings; swapoff -a; swapon --show`, "/swap"},
		{"a command can be detached and locked", "w1", "setsid --wait flock /run/check.lock echo ran", "ran"},
		{"the journal has the kubelet", "w1", "journalctl -u kubelet -o cat | grep -m1 -o 'Started kubelet'", "Started kubelet"},
		{"a command cannot swallow the script", "w1", "cat\necho whole", "whole"},
		{"etcd streams a snapshot", "cp1", `cd /etc/kubernetes/pki/etcd
			curl -sSf --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key -d '{}' -o /tmp/snapshot \
				https://127.0.0.1:2379/v3/maintenance/snapshot
			tail -n1 /tmp/snapshot | grep -o blob`, "blob"},
	} {
		t.Run(check.name, func(t *testing.T) {
			if got := ssh(t, check.node, check.script); got != check.want {
				t.Errorf("got %q, want %q", got, check.want)
			}
		})
	}

	t.Run("there is no route out", func(t *testing.T) {
		routes, err := output(l.Command(t.Context(), "ip", "route"))
		if err != nil || strings.Count(routes, "\n") != 1 || !strings.HasPrefix(routes, subnet+"0/24 dev br0") {
			t.Errorf("got %q, %v; want only the bridge's own route", routes, err)
		}
	})

	t.Run("down leaves no guest and no namespace", func(t *testing.T) {
		pids, err := output(command(t.Context(), "ip", "netns", "pids", l.namespace()))
		if err != nil || len(strings.Fields(pids)) != len(Standard.nodes) {
			t.Fatalf("processes in the namespace: %q, %v; want the guests alone", pids, err)
		}
		// Not Down itself: the next owner could make the namespace again before it is looked for.
		if err := l.stop(); err != nil {
			t.Fatal(err)
		}
		for pid := range strings.FieldsSeq(pids) {
			if commandLine, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(commandLine) > 0 {
				t.Errorf("process %s is still running: %q", pid, commandLine)
			}
		}
		if _, err := Attach(); err == nil {
			t.Error("the namespace is still there")
		}
	})
}
