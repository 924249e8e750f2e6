package practice_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice"
	"nodelift/internal/practice/api"
)

const (
	cp1 = "cp1.practice.test"
	cp2 = "cp2.practice.test"
	cp3 = "cp3.practice.test"
)

func kubeadmCluster(t *testing.T, adjust func(*practice.Scenario)) rig {
	s := scenario("kubeadm")
	s.Compute, s.SwapOn = 2, nil
	adjust(&s)
	return quick(t, s)
}

func asItIs(*practice.Scenario) {}

// fails runs a script that must fail, and returns its error.
func (r rig) fails(host, script string) string {
	r.Helper()
	output, err := r.Exec(r.Context(), host, script)
	if err == nil {
		r.Fatalf("%s succeeded: %s", script, output)
	}
	return output + err.Error()
}

func (r rig) aptInstall(host, name, version string) {
	r.Helper()
	r.sh(host, fmt.Sprintf(`sed -i -E 's/v1\.[0-9]+/v%.4s/' /etc/apt/sources.list.d/kubernetes.list
apt-get update; apt-get install -y --allow-change-held-packages '%s=%[1]s-*'`, version, name))
}

func (r rig) awaitKubelet(node, version string) {
	r.Helper()
	r.await("the kubelet "+version+" on "+node, func() bool { return r.Node(node).Status.NodeInfo.KubeletVersion == version })
}

func (r rig) image(pod string) string {
	pods := r.Pods()
	if i := slices.IndexFunc(pods, func(p corev1.Pod) bool { return strings.HasPrefix(p.Name, pod) }); i >= 0 {
		return pods[i].Spec.Containers[0].Image
	}
	return ""
}

func TestControlPlanesAreUpgradedOneByOne(t *testing.T) {
	r := kubeadmCluster(t, asItIs)
	for _, host := range []string{cp1, cp2, cp3} {
		r.aptInstall(host, "kubeadm", "1.35.2")
	}
	r.sh(cp2, "kubeadm upgrade node")
	r.contains(r.image("kube-apiserver-cp2"), ":v1.34.1")

	r.sh(cp1, "kubeadm upgrade apply --yes v1.35.2")
	r.contains(r.expect(http.StatusOK, http.MethodGet, "/version", ""), "v1.35.2")
	r.contains(r.image("etcd-cp1")+r.image("kube-apiserver-cp2")+r.image("kube-proxy"), "etcd:3.6.6-0", "kube-apiserver:v1.34.1", "kube-proxy:v1.34.1")

	r.sh(cp2, "kubeadm upgrade node")
	r.sh(cp3, "kubeadm upgrade node")
	r.await("the new kube-proxy everywhere", func() bool {
		return !slices.ContainsFunc(r.Pods(), func(pod corev1.Pod) bool { return strings.HasSuffix(pod.Spec.Containers[0].Image, ":v1.34.1") })
	})
	r.unharmed()
}

func TestSkewAndALostQuorumAreViolations(t *testing.T) {
	r := kubeadmCluster(t, asItIs)
	r.aptInstall(node01, "kubelet", "1.35.2")
	r.sh(node01, "systemctl restart kubelet")
	r.await("the kubelet to refuse its old flag", func() bool {
		return strings.Contains(r.sh(node01, "journalctl -u kubelet -o cat"), "unknown flag: --pod-infra-container-image")
	})
	r.aptInstall(node01, "kubeadm", "1.35.2")
	r.sh(node01, "kubeadm upgrade node")
	r.awaitKubelet(node01, "v1.35.2")

	r.sh(cp3, "sed -i s/v1.34.1/v1.36.0/ /etc/kubernetes/manifests/kube-apiserver.yaml")
	r.check(r.StopEtcd(cp1))
	r.sh(cp2, "rm /etc/kubernetes/manifests/etcd.yaml")
	for _, harm := range []string{"v1.35.2 is newer than the API server 1.34", "v1.36.0 skips a minor", cp2 + ": etcd lost its quorum"} {
		r.await(harm, func() bool { return r.violated(harm) })
	}
}

func TestKubeadmAppliesPatchesAndPullsOnlyFromTheClustersRegistry(t *testing.T) {
	r := kubeadmCluster(t, func(s *practice.Scenario) { s.Masters = 1 })
	r.sh(cp1, `mkdir /p; echo 'maxPods: 77' >/p/kubeletconfiguration.yaml
echo 'spec: {containers: [{name: kube-scheduler, workingDir: /here}]}' >/p/kube-scheduler0+strategic.yaml
echo '[{"op": "add", "path": "/spec/containers/0/command/-", "value": "--v=4"}]' >/p/kube-scheduler1+json.json
kubeadm upgrade node --patches /p`)
	r.contains(r.sh(cp1, "cat /var/lib/kubelet/config.yaml /etc/kubernetes/manifests/kube-scheduler.yaml"), "maxPods: 77", "workingDir: /here", "- --v=4", "image: registry")
	r.fails(cp1, "kubeadm upgrade node; grep -e maxPods -e workingDir /var/lib/kubelet/config.yaml /etc/kubernetes/manifests/*")

	const pull, has = "kubeadm config images pull --kubernetes-version v1.34.3", "crictl inspecti -q registry.practice.test/k8s/kube-proxy:v1.34.3"
	r.contains(r.fails(cp1, pull+" || "+has), "registry.k8s.io/kube-apiserver:v1.34.3", "no such image")
	r.sh(cp1, pull+" --image-repository registry.practice.test/k8s; "+has)
	r.unharmed()
}

func TestDnfHonoursTheRepositorysExcludes(t *testing.T) {
	r := kubeadmCluster(t, func(s *practice.Scenario) { s.Masters, s.RPM = 1, true })
	const install = "dnf install -y kubeadm-1.35.2"
	r.contains(r.fails(node01, "apt-get update"), "command not found")
	r.contains(r.fails(node01, install+" --disableexcludes=kubernetes"), "No match for argument")
	r.sh(node01, "sed -i s/v1.34/v1.35/ /etc/yum.repos.d/kubernetes.repo")
	r.contains(r.fails(node01, install), "filtered out by exclude filtering")
	r.contains(r.sh(node01, "dnf list --showduplicates --disableexcludes=all kubeadm"), "1.34.1-150500.1.1 @", "1.35.0-150500.1.1 kubernetes")
	r.contains(r.sh(node01, install+" --disableexcludes=kubernetes; kubeadm version -o short"), "v1.35.2")
	r.contains(r.sh(node01, "dnf install -y kubeadm-1.35.1 --disableexcludes=all; rpm -q kubeadm"), "kubeadm-1.35.1")
	r.contains(r.fails(node01, "set -e; needs-restarting -r; dnf install -y kernel; needs-restarting -r"), "should not be necessary", "Reboot is required")
	r.unharmed()
}

// reboot returns once the Node has a new boot id.
func (r rig) reboot(host, command string) {
	r.Helper()
	before := r.Node(host).Status.NodeInfo.BootID
	r.sh(host, command)
	r.await("a new boot id on "+host, func() bool { return r.Node(host).Status.NodeInfo.BootID != before })
	r.contains(r.sh(host, "cat /proc/sys/kernel/random/boot_id"), r.Node(host).Status.NodeInfo.BootID)
}

func TestARebootEndsWhatRanAndStartsWhatIsEnabled(t *testing.T) {
	r := kubeadmCluster(t, func(s *practice.Scenario) { s.SwapOn = []string{node01} })
	r.check(r.UpdateKernel(node01))
	r.sh(node01, `[ -e /var/run/reboot-required ]; swapoff -a; echo KUBELET_EXTRA_ARGS=--fail-swap-on=false >/etc/default/kubelet
for name in on off; do printf '[Swap]\nWhat=/%s\n[Install]\nWantedBy=swap.target\n' $name >/etc/systemd/system/$name.swap; done
systemctl enable on.swap; setsid flock /lock sleep 999 </dev/null >/dev/null 2>&1 &`)
	client := must(r.dial(node01, "cloud-user"))
	r.reboot(node01, "systemd-run --on-active=2 systemctl reboot")
	if client.Wait() == nil {
		t.Error("the connection outlived the reboot")
	}
	r.check(must(r.dial(node01, "cloud-user")).Close())
	r.contains(r.sh(node01, "ls -v /boot; uname -r"), "vmlinuz-6.1.0-40-amd64\nvmlinuz-6.1.0-41-amd64\n6.1.0-41-amd64")
	swaps := r.sh(node01, "[ ! -e /var/run/reboot-required ]; flock -w 20 /lock true; cat /proc/swaps")
	if r.contains(swaps, "/var/swapfile ", "/on "); strings.Contains(swaps, "/off") {
		t.Errorf("a unit that is not enabled was started:\n%s", swaps)
	}

	r.reboot(cp1, "systemctl reboot")
	r.await("its API server", func() bool {
		return slices.ContainsFunc(r.Pods(), func(pod corev1.Pod) bool {
			return pod.Name == "kube-apiserver-"+cp1 && api.PodReady(&pod) && pod.Status.ContainerStatuses[0].RestartCount == 1
		})
	})
}

func TestAnOpenShiftMasterComesBackFromAReboot(t *testing.T) {
	r := quick(t, scenario("swap"))
	r.reboot(master1, "reboot")
	r.await("its services", func() bool {
		return r.sh(master1, "for unit in etcd atomic-openshift-master-api; do systemctl is-active $unit || true; done") == "active\nactive"
	})
}

func TestKubesprayNeedsItsFactsAndLeavesACordonedNodeAsItIs(t *testing.T) {
	r := kubeadmCluster(t, func(s *practice.Scenario) { s.Kubespray, s.SwapOn = true, []string{node01} })
	const play, upgrade = "cd /opt/kubespray; ansible-playbook -b ", "upgrade-cluster.yml -e kube_version=1.35.1 --limit "
	r.contains(r.fails(node01, "dpkg-query -W kubelet"), "no packages found")
	r.contains(r.fails(cp1, play+upgrade+"kube_control_plane:etcd"), "not cached: ["+node01)
	r.sh(cp1, play+"playbooks/facts.yml")
	r.contains(r.fails(cp1, play+"upgrade-cluster.yml -e kube_version=v1.35.1"), "no attribute")

	r.sh(cp1, play+upgrade+"kube_control_plane:etcd")
	r.contains(r.image("kube-apiserver-cp3")+r.Node(cp3).Status.NodeInfo.KubeletVersion+r.Node(node01).Status.NodeInfo.KubeletVersion, ":v1.35.1v1.35.1v1.34.1")
	r.sh(cp1, play+upgrade+node01)
	r.awaitKubelet(node01, "v1.35.1")
	r.contains(strings.Join(r.Changes(), "\n"), "kubectl cordon "+node01, "--delete-emptydir-data "+node01, "kubectl uncordon "+node01, node01+": swapoff -a")
	r.unharmed()

	r.SetUnschedulable(node02, true)
	r.sh(cp1, play+upgrade+node02)
	if !r.Node(node02).Spec.Unschedulable || !r.violated(node02+": the node service was stopped while it still ran ordinary pods") {
		t.Errorf("the cordoned node was drained or uncordoned: %q", r.Changes())
	}
}
