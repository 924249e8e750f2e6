package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/kube"
)

// The tests in this file describe kubeadm, apt, the kubelet and the API, and not nodelift.
// They run on the practice cluster and in the lab. Where the two disagree, the lab is right.

// access is all that these tests can do to a cluster.
type access interface {
	// shell runs a script as root, and returns its standard output.
	shell(t *testing.T, host, script string) string
	// request returns the API's answer, or else the reason of its refusal.
	request(t *testing.T, method, path, body string) (answer string, refused metav1.StatusReason)
}

// specimen is a healthy kubeadm cluster at the version from, with its packages held and swap off.
// Its hosts' apt lists have the next two minors, and the first worker has a swap file /spare.
type specimen struct {
	access
	controlPlane     string
	workers          [2]string
	from, next, last string
	// image can run on any node.
	image string
}

// trial is one test of a specimen.
type trial struct {
	*testing.T
	specimen
}

// conform runs side by side the tests that use different hosts.
func conform(t *testing.T, s specimen) {
	for name, test := range map[string]func(trial){
		"apply refuses a target too far": trial.applyRefusesATargetTooFar,
		"holds and upgrade node":         trial.holdsAndUpgradeNode,
		"a kubelet that cannot start":    trial.kubeletThatCannotStart,
		"a budget refuses an eviction":   trial.budgetRefusesAnEviction,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(trial{t, s})
		})
	}
}

// exits runs a command, which must end with that status and print those texts.
func (c trial) exits(host, command string, status int, texts ...string) string {
	c.Helper()
	output := c.shell(c.T, host, "status=0; { "+command+"\n} 2>&1 || status=$?; echo \"status $status\"")
	output, exited := strings.CutSuffix(strings.TrimSpace(output), "status "+strconv.Itoa(status))
	if !exited {
		c.Fatalf("%s: %s did not exit with %d:\n%s", host, command, status, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			c.Errorf("%s: %s did not print %q:\n%s", host, command, text, output)
		}
	}
	return strings.TrimSpace(output)
}

func (c trial) await(what string, reached func() bool) {
	c.Helper()
	began := time.Now()
	for !reached() {
		if time.Since(began) > 3*time.Minute {
			c.Fatal("gave up waiting for", what)
		}
		time.Sleep(min(10*time.Millisecond+time.Since(began)/2, 3*time.Second))
	}
}

func (c trial) succeeds(method, path, body string) string {
	c.Helper()
	answer, refused := c.request(c.T, method, path, body)
	if refused != "" {
		c.Fatalf("%s %s: %s: %s", method, path, refused, answer)
	}
	return answer
}

func fetch[T any](c trial, path string) *T {
	c.Helper()
	object := new(T)
	if err := json.Unmarshal([]byte(c.succeeds(http.MethodGet, path, "")), object); err != nil {
		c.Fatal(err)
	}
	return object
}

func (c trial) ready(node string) corev1.NodeCondition {
	return kube.Condition(fetch[corev1.Node](c, "/api/v1/nodes/"+node), corev1.NodeReady)
}

func (c trial) applyRefusesATargetTooFar() {
	const skips, aboveKubeadm = "kubeadm can upgrade only 1 minor version at a time", "at least one minor release higher than the kubeadm minor release"
	// The real kubeadm first runs a Job, which a slow machine may not finish in time.
	const apply = "kubeadm upgrade apply --yes --ignore-preflight-errors=CreateJob v"
	if output := c.exits(c.controlPlane, apply+c.next, 1, aboveKubeadm); strings.Contains(output, skips) {
		c.Errorf("the next minor counts as a skip:\n%s", output)
	}
	c.exits(c.controlPlane, apply+c.last, 1, skips)
	c.exits(c.controlPlane, "grep image: /etc/kubernetes/manifests/kube-apiserver.yaml", 0, "kube-apiserver:v"+c.from)
}

func (c trial) holdsAndUpgradeNode() {
	const holds, config = `dpkg --get-selections | sed -n 's/^\(kube[a-z]*\)[[:space:]]*hold$/\1/p'`, "/var/lib/kubelet/config.yaml"
	host, install := c.workers[1], func(version string) string { return "apt-get install -y -q kubeadm=" + version + "-1.1" }
	c.exits(host, install(c.next), 100, "Held packages were changed and -y was used without --allow-change-held-packages")
	c.exits(host, "kubeadm version -o short; "+holds, 0, "v"+c.from+"\nkubeadm\nkubectl\nkubelet")

	c.exits(host, install(c.next)+" --allow-change-held-packages", 0)
	c.exits(host, "kubeadm version -o short; "+holds, 0, "v"+c.next+"\nkubectl\nkubelet")

	const process = "systemctl show -p ExecMainStartTimestampMonotonic kubelet"
	before := c.exits(host, "echo 'maxPods: 77' >>"+config+"; "+process, 0)
	c.exits(host, "kubeadm upgrade node", 0)
	c.exits(host, "grep maxPods "+config, 1)
	c.exits(host, "grep kind: "+config+"; "+process, 0, "kind: KubeletConfiguration", before)

	c.exits(host, install(c.last), 0)
	c.exits(host, "kubeadm upgrade node", 1, "this version of kubeadm only supports deploying clusters with the control plane version >= ")
	c.exits(host, install(c.next), 100, "Packages were downgraded and -y was used without --allow-downgrades")
}

func (c trial) kubeletThatCannotStart() {
	host := c.workers[0]
	dies := func(message string) {
		c.exits(host, "systemctl restart kubelet", 0)
		c.await("the kubelet to say "+message, func() bool {
			return strings.Contains(c.shell(c.T, host, "journalctl -u kubelet --no-pager -o cat -n 500"), `"command failed" err="`+message)
		})
	}
	c.exits(host, "swapon /spare; systemctl is-active kubelet", 0)
	dies("failed to run Kubelet: running with swap on is not supported")
	// On a slow machine the stale Ready may be over by now, but then it has lasted.
	stale := c.ready(host)
	if stale.Status != corev1.ConditionTrue && stale.LastTransitionTime.Sub(stale.LastHeartbeatTime.Time) < 3*time.Second {
		c.Errorf("the Node did not stay Ready: %+v", stale)
	}
	c.await("the Node's status to become unknown", func() bool { return c.ready(host).Reason == "NodeStatusUnknown" })
	if silent := c.ready(host); !silent.LastHeartbeatTime.Equal(&stale.LastHeartbeatTime) {
		c.Errorf("the heartbeat moved without a kubelet, from %v to %v", stale.LastHeartbeatTime, silent.LastHeartbeatTime)
	}

	c.exits(host, "echo KUBELET_EXTRA_ARGS=--no-such-flag >/etc/default/kubelet", 0)
	dies("failed to parse kubelet flag: unknown flag: --no-such-flag")

	c.exits(host, "swapoff -a; rm /etc/default/kubelet", 0)
	c.await("systemd to bring the kubelet back by itself", func() bool { return c.ready(host).Status == corev1.ConditionTrue })
	back := c.ready(host)
	if !back.LastHeartbeatTime.After(stale.LastHeartbeatTime.Time) {
		c.Errorf("the new kubelet left the heartbeat at %v", back.LastHeartbeatTime)
	}

	// Heartbeats are in whole seconds.
	c.exits(host, "systemctl stop kubelet", 0)
	last := c.ready(host).LastHeartbeatTime
	c.exits(host, fmt.Sprintf(`until [ "$(date +%%s)" -gt %d ]; do sleep 0.1; done; systemctl start kubelet`, last.Unix()), 0)
	c.await("a restart to move the heartbeat", func() bool { return c.ready(host).LastHeartbeatTime.After(last.Time) })
}

func (c trial) budgetRefusesAnEviction() {
	const pods, budgets = "/api/v1/namespaces/default/pods", "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
	const eviction = `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "only"}}`
	c.succeeds(http.MethodPost, pods, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "only", "labels": {"app": "only"}},
		"spec": {"nodeName": %q, "terminationGracePeriodSeconds": 1, "containers": [{"name": "only", "image": %q}]}}`, c.workers[1], c.image))
	c.succeeds(http.MethodPost, budgets, `{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "only"},
		"spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "only"}}}}`)
	c.await("the budget to count its pod", func() bool { return fetch[policyv1.PodDisruptionBudget](c, budgets+"/only").Status.CurrentHealthy == 1 })

	answer, refused := c.request(c.T, http.MethodPost, pods+"/only/eviction", eviction)
	if refused != metav1.StatusReasonTooManyRequests || !strings.Contains(answer, "would violate the pod's disruption budget") {
		c.Errorf("the eviction got %q: %s", refused, answer)
	}
	c.succeeds(http.MethodDelete, budgets+"/only", "")
	c.succeeds(http.MethodPost, pods+"/only/eviction", eviction)
	c.await("the pod to go", func() bool {
		_, refused := c.request(c.T, http.MethodGet, pods+"/only", "")
		return refused == metav1.StatusReasonNotFound
	})
}
