package practice_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestPackages(t *testing.T) {
	r := tour(t)
	const install = "yum install -y atomic-openshift-node-3.10.181-1.git.0.3ab4b3d.el7"
	versions := func() string {
		return r.sh(node01, `rpm -qa --qf '%{NAME}=%{VERSION} ' 'atomic-openshift-[nhs]*' openvswitch`)
	}
	before := versions()
	out, err := r.Exec(t.Context(), node01, install)
	r.contains(fmt.Sprint(out, err), "No package atomic-openshift-node-3.10.181", "Error: Nothing to do")
	r.contains(r.sh(node01, "yum -q list --showduplicates --disableexcludes=all available atomic-openshift-node"), "3.9.102", "3.10.181")
	r.sh(node01, install+" --downloadonly --disableexcludes=all; [ ! -e /usr/bin/hyperkube ]")
	if after := versions(); after != before {
		t.Errorf("a download changed %s to %s", before, after)
	}

	r.sh(node01, "/sbin/atomic-openshift-excluder unexclude; "+install+" no-such-package; yum -q -y remove openvswitch")
	if diff := cmp.Diff("atomic-openshift-hyperkube=3.10.181 atomic-openshift-node=3.10.181", versions()); diff != "" {
		t.Error(diff)
	}
	r.contains(r.sh(node01, "hyperkube kubelet --version; atomic-openshift-excluder status || :"), "v1.10.0", "unexclude --")
	r.contains(r.sh(node01, "yum install -y atomic-openshift-excluder; atomic-openshift-excluder status"), "All packages excluded")

	r.sh(node02, "yum remove -y openvswitch; if rpm -q atomic-openshift-sdn-ovs; then exit 1; fi")
	r.check(os.Remove(r.Path(node02, "/etc/yum.repos.d/redhat.repo")))
	_, err = r.Exec(t.Context(), node02, install+" --disableexcludes=all")
	r.contains(fmt.Sprint(err), "Nothing to do")
	r.unharmed()
}

func TestSwapFollowsTheFiles(t *testing.T) {
	r := tour(t)
	r.contains(r.sh(node01, "cat /etc/fstab; systemctl show -p Id -p SourcePath '*.swap'"),
		"\n/var/swapfile swap swap defaults 0 0\n", "Id=var-swapfile.swap\nSourcePath=/etc/fstab")
	r.contains(r.sh(node01, "swapoff -a; wc -l </proc/swaps; grep SwapTotal /proc/meminfo"), "1\n", " 0 kB")
	r.check(os.WriteFile(r.Path(node01, "/etc/fstab"), []byte("#/var/swapfile swap swap defaults 0 0\n/dev/sdb none swap sw 0 0\n"), 0o600))
	if swaps := r.sh(node01, "swapon -a; tail -n +2 /proc/swaps"); !strings.HasPrefix(swaps, "/dev/sdb ") || strings.Contains(swaps, "\n") {
		t.Errorf("swaps: %q", swaps)
	}
	if diff := cmp.Diff([]string{node01 + ": swapoff -a", node01 + ": swapon -a"}, r.Changes()); diff != "" {
		t.Error(diff)
	}
}

func TestUnitsAreReadAtDaemonReload(t *testing.T) {
	r := tour(t)
	r.sh(node01, `mkdir /etc/systemd/system/dnsmasq.service.d
printf '[Service]\nExecStart=\nExecStart=/bin/sh -c "echo bye; exit 7"\n' >/etc/systemd/system/dnsmasq.service.d/exit.conf
systemctl restart dnsmasq; systemctl is-active -q dnsmasq
systemctl daemon-reload; systemctl restart dnsmasq`)
	r.await("the new command to fail", func() bool {
		return r.sh(node01, "systemctl show -p ActiveState,ExecMainStatus dnsmasq") == "ActiveState=failed\nExecMainStatus=7"
	})
	r.contains(r.sh(node01, "journalctl -u dnsmasq -o cat --since @0"), "\nbye\n", "status=7")
}

func TestEmptyDirsHaveData(t *testing.T) {
	r := tour(t)
	var pod corev1.Pod
	pod.Namespace, pod.Name, pod.Spec.NodeName = "shop", "cache", node01
	pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	r.check(r.AddPod(pod))
	r.contains(r.sh(node01, "ls /var/lib/origin/openshift.local.volumes/pods/*/volumes/kubernetes.io~empty-dir/scratch"), "data")
}

func TestAQueuedRestartHappens(t *testing.T) {
	r := tour(t)
	const show = "systemctl show -p ExecMainPID " + service
	before := r.sh(master1, show)
	r.sh(master1, "systemctl restart --no-block "+service)
	r.await("a new process", func() bool { return r.sh(master1, show) != before })
	r.unharmed()
}
