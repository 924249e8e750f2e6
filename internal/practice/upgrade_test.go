package practice_test

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	certificates "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice"
)

// convert takes a stopped 3.9 worker to 3.10, short of starting it.
const convert = `
atomic-openshift-excluder unexclude
yum install -y atomic-openshift-3.10* atomic-openshift-node-3.10*
yum remove -y openvswitch
cd /etc/origin/node
cp -p system:node:*.kubeconfig bootstrap.kubeconfig
rm node-config.yaml
cat >bootstrap-node-config.yaml <<END
kind: NodeConfig
masterKubeConfig: node.kubeconfig
kubeletArguments:
  bootstrap-kubeconfig: [/etc/origin/node/bootstrap.kubeconfig]
  cert-dir: [/etc/origin/node/certificates]
  feature-gates: [RotateKubeletServerCertificate=true]
END
cp ca.crt client-ca.crt
echo BOOTSTRAP_CONFIG_NAME=node-config-compute >>/etc/sysconfig/atomic-openshift-node
`

func (r rig) cordon(node string, on bool) {
	r.expect(http.StatusOK, http.MethodPatch, "/api/v1/nodes/"+node, fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, on))
}

func (r rig) drain(node string) {
	r.cordon(node, true)
	r.await("the drain of "+node, func() (empty bool) {
		empty = true
		for _, pod := range r.Pods() {
			if pod.Spec.NodeName == node && pod.OwnerReferences[0].Kind != "DaemonSet" {
				empty = false
				r.call(http.MethodPost, podPath(pod)+"/eviction", eviction(pod))
			}
		}
		return empty
	})
}

func (r rig) startConverted(node string) {
	r.drain(node)
	r.sh(node, "systemctl stop "+service+" openvswitch\n"+convert)
	for _, file := range []string{"/usr/local/bin/openshift-node", "/etc/systemd/system/" + service + ".service"} {
		r.check(os.WriteFile(r.Path(node, file), must(os.ReadFile(r.Path(master1, file))), 0o700))
	}
	r.sh(node, "systemctl daemon-reload; systemctl start --no-block "+service)
}

const requestsPath = "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests/"

func (r rig) approveAll() {
	for _, csr := range r.CSRs() {
		if len(csr.Status.Conditions) == 0 {
			csr.Status.Conditions = []certificates.CertificateSigningRequestCondition{{Type: certificates.CertificateApproved}}
			r.expect(http.StatusOK, http.MethodPut, requestsPath+csr.Name+"/approval", csr)
		}
	}
}

func (r rig) approveUntilReady(node string) {
	r.await(node+" to be Ready at 3.10", func() bool {
		r.approveAll()
		health, _ := r.call(http.MethodGet, "/api/v1/nodes/"+node+"/proxy/healthz", "")
		return health == http.StatusOK && r.ready(node) == corev1.ConditionTrue && strings.HasPrefix(r.Node(node).Status.NodeInfo.KubeletVersion, "v1.10.")
	})
}

func (r rig) awaitConfig(node string) {
	r.await("node-config.yaml on "+node, func() bool {
		file, _ := os.ReadFile(r.Path(node, "/etc/origin/node/node-config.yaml"))
		return r.Node(node).Annotations["node.openshift.io/md5sum"] == fmt.Sprintf("%x", md5.Sum(file))
	})
}

// The two orders differ only in the wait for the file, and the restart after it.
func TestLateConfigDefeatsTheNaiveOrder(t *testing.T) {
	t.Parallel()
	upgrade := func(t *testing.T, afterStart func(rig)) rig {
		t.Parallel()
		r := start(t, scenario("late-config"), practice.Options{Dir: t.TempDir(), Seed: 1})
		r.startConverted(node01)
		r.approveUntilReady(node01)
		afterStart(r)
		r.cordon(node01, false)
		r.drain(node02) // its pods go to the node that has just been emptied
		r.awaitConfig(node01)
		return r
	}
	t.Run("naive", func(t *testing.T) {
		r := upgrade(t, func(rig) {})
		r.await("the late file to do harm", func() bool { return len(r.Violations()) == 2 })
		r.contains(strings.Join(r.Violations(), "\n"),
			node01+": put back in service on the bootstrap config",
			node01+": the sync pod killed the kubelet while it still ran ordinary pods: shop/")
	})
	t.Run("right", func(t *testing.T) {
		r := upgrade(t, func(r rig) {
			r.awaitConfig(node01)
			r.sh(node01, "systemctl restart "+service)
			r.approveUntilReady(node01)
		})
		r.unharmed()
		if peak := r.PeakUnavailable(); peak != 1 {
			t.Errorf("%d nodes were unavailable at once, want 1", peak)
		}
	})
}

func TestTheFileNeedsTheClientCertificateAndTheConfigMap(t *testing.T) {
	r := tour(t)
	r.BlockSync(node01, true)
	r.startConverted(node01)
	r.await("the client request", func() bool { return len(r.CSRs()) == 1 })
	r.contains(fmt.Sprint(r.CSRs()[0].Spec.Username, r.CSRs()[0].Spec.Usages), "system:node:"+node01, "client auth")
	r.contains(r.sh(node01, "systemctl show -p ActiveState "+service), "=activating")
	r.expect(http.StatusServiceUnavailable, http.MethodGet, "/api/v1/nodes/"+node01+"/proxy/healthz", "")

	r.approveUntilReady(node01)
	r.contains(fmt.Sprint(r.CSRs()[0].Spec.Usages, len(r.CSRs())), "server auth] 2")
	for _, pod := range r.podsOf("sync") {
		if pod.Spec.NodeName == node01 {
			r.await("the sync pod's complaint", func() bool {
				return strings.Contains(r.expect(http.StatusOK, http.MethodGet, podPath(pod)+"/log?tailLines=2", ""), "unable to connect")
			})
		}
	}
	r.sh(node01, "[ ! -e /etc/origin/node/node-config.yaml ]")
	r.BlockSync(node01, false)
	r.awaitConfig(node01)
	r.unharmed()
}

func TestAKubeletThatCannotStartLoopsWhileReadyGoesStale(t *testing.T) {
	const config = "/etc/origin/node/node-config.yaml"
	for name, test := range map[string]struct{ host, argument, script, want string }{
		"swap":          {node01, `fail-swap-on: ["true"]`, "", "failed to run Kubelet: Running with swap on is not supported"},
		"flag":          {master1, `bogus: ["1"]`, "", "unknown flag: --bogus"},
		"unquoted":      {node01, `max-pods: [10]`, "", "cannot unmarshal number"},
		"no config":     {node01, "", "rm " + config, "no such file or directory"},
		"no kubeconfig": {node01, "", "rm /etc/origin/node/*.kubeconfig", "invalid kubeconfig"},
		"no docker":     {node01, "", "systemctl stop docker", "Cannot connect to the Docker daemon"},
		"no package":    {master1, "", "rm /usr/bin/hyperkube", "/usr/bin/hyperkube: No such file or directory"},
	} {
		t.Run(name, func(t *testing.T) {
			r := tour(t)
			text := strings.Replace(r.sh(test.host, "cat "+config), "kubeletArguments:", "kubeletArguments:\n  "+test.argument, 1)
			r.check(os.WriteFile(r.Path(test.host, config), []byte(text), 0o600))
			_, err := r.Exec(t.Context(), test.host, test.script+"\nsystemctl restart "+service)
			r.contains(fmt.Sprint(err), "Job for "+service+".service failed")
			r.await("a second failure", func() bool {
				return strings.Count(r.sh(test.host, "journalctl -u "+service+" --no-pager -o cat -n 100"), test.want) > 1
			})
			if r.ready(test.host) != corev1.ConditionTrue {
				t.Error("Ready should be stale for a while")
			}
		})
	}
}

func TestStoppingAnUndrainedNode(t *testing.T) {
	r := tour(t)
	stopped := time.Now()
	r.sh(node01, "systemctl stop "+service)
	r.contains(strings.Join(r.Violations(), "\n"), node01+": the node service was stopped while it still ran ordinary pods")
	var pod corev1.Pod
	for _, pod = range r.podsOf("checkout") {
		if pod.Spec.NodeName == node01 {
			break
		}
	}
	r.expect(http.StatusCreated, http.MethodPost, podPath(pod)+"/eviction", eviction(pod))
	r.await("Ready to lapse", func() bool { return r.ready(node01) == corev1.ConditionUnknown })
	if stale := time.Since(stopped); stale < 2*time.Second {
		t.Errorf("Ready was stale for only %v", stale)
	}
	r.contains(r.expect(http.StatusOK, http.MethodGet, podPath(pod), ""), "deletionTimestamp")

	r.sh(node01, "systemctl start "+service)
	r.await("the pod to end", func() bool {
		status, _ := r.call(http.MethodGet, podPath(pod), "")
		return status == http.StatusNotFound && r.ready(node01) == corev1.ConditionTrue
	})
}
