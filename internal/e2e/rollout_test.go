package e2e

import (
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"nodelift/internal/event"
	"nodelift/internal/kube"
	"nodelift/internal/practice"
)

// rehearseRoll returns a cluster of one master and some workers, whose pods can all move at once.
func rehearseRoll(t *testing.T, infra, compute int) rehearsal {
	return rehearse(t, "late-config", func(s *practice.Scenario, _ *practice.Options) {
		s.LoadBalancers, s.Masters, s.Infra, s.Compute, s.WorkerVersion, s.Variables = 0, 1, infra, compute, "3.10", nil
	})
}

func (c rehearsal) rollArgs(args ...string) []string {
	return append([]string{"roll", "-i", c.Inventory(), "--limit", "nodes:!masters", "--yes", "-o", "json", "--settle", "50ms"}, args...)
}

func (c rehearsal) roll(args ...string) ran {
	c.t.Helper()
	return nodelift(c.t, c.rollArgs(args...)...)
}

func (c rehearsal) label(key, value string, nodes ...string) {
	for _, name := range nodes {
		c.EditNode(name, func(node *corev1.Node) { node.Labels[key] = value })
	}
}

// windows returns the hosts in hand each time that one more is, in the last phase.
func (r ran) windows() (windows [][]string) {
	var inHand []string
	for _, e := range r.events() {
		switch e.Type {
		case event.PhaseStarted:
			windows = nil
		case event.HostStarted:
			inHand = append(inHand, e.Host)
			windows = append(windows, slices.Clone(inHand))
		case event.HostDone, event.StepFailed:
			inHand = slices.DeleteFunc(inHand, func(host string) bool { return host == e.Host })
		}
	}
	return windows
}

func (r ran) states() map[event.HostState]int {
	states := map[event.HostState]int{}
	for _, recap := range r.eventsOf(event.RunFinished, "")[0].Outcome.Hosts {
		states[recap.State]++
	}
	return states
}

func TestAutoOpensTheWindowAfterTheCanariesWithinOneZoneAndSparesARouter(t *testing.T) {
	t.Parallel()
	c := rehearseRoll(t, 3, 8)
	infra, west := c.Hosts("infra"), c.Hosts("compute")[4:]
	c.label(corev1.LabelTopologyZone, "west", west...)
	windows := c.roll("--max-unavailable", "auto").exits(0).windows()
	if got := fmt.Sprint(windows[:2]); got != fmt.Sprint([][]string{{infra1}, {node01}}) || len(windows[2]) != 1 {
		t.Errorf("the first of each kind did not go alone: %v", windows)
	}
	for _, window := range windows {
		among := func(hosts []string) int {
			return len(slices.DeleteFunc(slices.Clone(window), func(host string) bool { return !slices.Contains(hosts, host) }))
		}
		if inWest := among(west); (inWest > 0 && inWest < len(window)) || among(infra) == len(infra) {
			t.Errorf("%v were out together", window)
		}
	}
	if peak := c.PeakUnavailable(); peak < 2 || peak > 6 || len(c.Violations()) > 0 {
		t.Errorf("%d nodes were out at once; violations %q", peak, c.Violations())
	}
}

// addPinned adds a workload that runs only on the given nodes.
func (c rehearsal) addPinned(replicas int, customize func(*corev1.PodSpec), nodes ...string) {
	c.t.Helper()
	c.label("pool", "pinned", nodes...)
	c.must(c.AddWorkload(practice.Workload{Namespace: "a", Name: "pinned", Replicas: replicas, Customize: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{"pool": "pinned"}
		customize(&pod.Spec)
	}}))
}

func TestNodesThatCannotBeSparedTogetherGoOneAfterTheOther(t *testing.T) {
	t.Parallel()
	const node05, node06 = "node05.practice.test", "node06.practice.test"
	oneToANode := func(pod *corev1.PodSpec) { pod.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 8080}} }
	for why, arrange := range map[string]func(rehearsal){
		"a/pinned would have no Ready replica left": func(c rehearsal) { c.addPinned(2, oneToANode, node05, node06) },
		"may have no room for a/pinned":             func(c rehearsal) { c.addPinned(1, oneToANode, node05, node06) },
		"the disruption budget a/pinned lets 1 go": func(c rehearsal) {
			c.addPinned(3, oneToANode, node02, node05, node06)
			c.must(c.AddBudget(practice.Budget{Namespace: "a", Name: "pinned", App: "pinned", MinAvailable: "2"}))
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			c := rehearseRoll(t, 0, 8)
			arrange(c)
			c.roll("--limit", node01+","+node05+","+node06, "--max-unavailable", "3").exits(0).says("waits for its turn", why)
		})
	}
}

// fewestReady follows the pinned workload at every call that the cluster gets, which every eviction is.
func (c rehearsal) fewestReady() func() int {
	var mu sync.Mutex
	fewest := math.MaxInt
	c.Intercept(func(practice.Call) practice.Fault {
		ready := slices.DeleteFunc(c.Pods(), func(pod corev1.Pod) bool { return pod.Labels["app"] != "pinned" || !kube.PodReady(&pod) })
		mu.Lock()
		defer mu.Unlock()
		fewest = min(fewest, len(ready))
		return practice.Proceed
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return fewest
	}
}

func TestReplicasThatShareANodeLeaveOneAtATimeUnlessNoOtherNodeTakesThem(t *testing.T) {
	t.Parallel()
	for other, want := range map[string]int{node02: 2, node01: 0} {
		c := rehearseRoll(t, 0, 2)
		c.addPinned(3, func(*corev1.PodSpec) {}, node01)
		c.label("pool", "pinned", other)
		fewest := c.fewestReady()
		if c.roll("--limit", node01).exits(0); fewest() != want {
			t.Errorf("with room on %s, %d of 3 replicas were Ready at the worst moment, want %d", other, fewest(), want)
		}
	}
}

func TestANodeStaysCordonedUntilItsDaemonSetPodsAreReady(t *testing.T) {
	t.Parallel()
	c := rehearseRoll(t, 0, 2)
	pods := c.Pods()
	daemon := pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return kube.OwnedByDaemonSet(&pod) && pod.Spec.NodeName == node01 })]
	client, err := kube.Connect(t.Context(), c.apiConfig())
	c.must(err)
	// Once the node is cordoned, and before nodelift hears so, a pod that never gets Ready takes the place of that one.
	swap := sync.OnceFunc(func() {
		sick := corev1.Pod{Spec: daemon.Spec, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
		sick.Namespace, sick.Name, sick.OwnerReferences = daemon.Namespace, "sick", daemon.OwnerReferences
		if err := errors.Join(c.AddPod(sick), client.DeletePod(t.Context(), &daemon)); err != nil {
			t.Error(err)
		}
	})
	c.Intercept(func(call practice.Call) practice.Fault {
		if call.After && strings.HasPrefix(call.What, http.MethodPatch) && c.Node(node01).Spec.Unschedulable { // a patch may meet a conflict
			swap()
		}
		return practice.Proceed
	})
	watch(t, exec.CommandContext(t.Context(), binary, c.rollArgs()...), cue{func(e event.Event) bool {
		return e.Type == event.StepWaiting && e.Step == "ready" && strings.Contains(e.Message, "has no Ready pod here (sick: running, not Ready)")
	}, func(*os.Process) {
		if !c.Node(node01).Spec.Unschedulable || c.Node(node02).Spec.Unschedulable {
			t.Error("the run has gone on")
		}
		pods := c.Pods()
		c.must(client.DeletePod(t.Context(), &pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == "sick" })]))
	}}).exits(0)
}

func (c rehearsal) apiConfig() *rest.Config {
	c.t.Helper()
	config, err := kube.LoadConfig(c.Kubeconfig())
	c.must(err)
	return config
}

func TestTheFailureBudget(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		args []string
		done int
		says string
	}{
		"none by default":             {nil, 1, "1 of 4 hosts done"},
		"a failed node holds a place": {[]string{"--max-failures", "1"}, 1, "no other node may be out beside those that have failed"},
		"the vendor's percentage":     {[]string{"--max-unavailable", "2", "-e", "openshift_upgrade_nodes_max_fail_percentage=50"}, 3, "failure 1 of the 1 allowed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rehearseRoll(t, 0, 4)
			c.replace(c.Path(node02, "/etc/origin/node/node-config.yaml"), "kubeletArguments:\n", "kubeletArguments:\n  no-such-flag:\n  - x\n")
			c.BlockSync(node02, true)
			run := c.roll(tc.args...).fails("ready", node02, "no-such-flag").says(tc.says, "Left cordoned: "+node02)
			if states := run.states(); states[event.HostFinished] != tc.done || states[event.HostFailed] != 1 {
				t.Errorf("the hosts are %v", states)
			}
		})
	}
}

func TestALabelChoosesTheWorkersAndTheOthersCannotBlock(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.label("wave", "first", node01)
	c.SetReachable(node02, false)
	c.staysUnchanged(func() {
		c.upgrade("--node-label", "wave=none").says("no selected worker's Node matches wave=none").exits(2)
		c.upgrade("--node-label", "wave in").says("--node-label").exits(2)
	})
	run := c.upgrade("-e", "openshift_upgrade_nodes_label=wave=first").exits(0).says("only the 1 whose Node matches wave=first")
	if got := fmt.Sprint(run.windows()); got != fmt.Sprint([][]string{{node01}}) {
		t.Errorf("the workers were %s", got)
	}
}

func TestNoNodeStartsPastTheDeadline(t *testing.T) {
	t.Parallel()
	c := rehearseRoll(t, 0, 2)
	c.roll("--until", "2001-01-01 05:00").exits(2).says("has passed")
	run := c.roll("--until", "1ns").says("was not expected to finish by", "0 of 2 hosts done")
	if result := run.eventsOf(event.RunFinished, "")[0].Outcome.Result; result != event.OutOfTime || run.code != 5 || c.PeakUnavailable() > 0 {
		t.Errorf("the run ended as %s with exit code %d, and had %d nodes out", result, run.code, c.PeakUnavailable())
	}
	c.roll("--until", "1h").exits(0).says("Rolled 2 nodes")
}

// heldStream holds back what it reads while the gate is locked.
type heldStream struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (s heldStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	s.gate.RLock()
	defer s.gate.RUnlock()
	return n, err
}

func TestTheLastStatusShowsTheUncordonAlthoughTheWatchIsLate(t *testing.T) {
	t.Parallel()
	c := rehearseRoll(t, 0, 2)
	server, err := url.Parse(c.apiConfig().Host)
	c.must(err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.Transport, err = rest.TransportFor(c.apiConfig())
	c.must(err)
	var gate sync.RWMutex
	proxy.ErrorLog, proxy.ModifyResponse = log.New(io.Discard, "", 0), func(r *http.Response) error {
		if r.Request.URL.Path == "/api/v1/nodes" {
			r.Body = heldStream{r.Body, &gate}
		}
		return nil
	}
	// The Nodes' watch stalls from the uncordon until a moment after the run has given up its lock.
	var held atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch && c.Node(node01).Spec.Unschedulable && held.CompareAndSwap(false, true) {
			gate.Lock()
		} else if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "nodelift-lock") && held.Load() {
			time.AfterFunc(200*time.Millisecond, gate.Unlock)
		}
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	c.must(os.WriteFile(kubeconfig, fmt.Appendf(nil, "{kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", front.URL), 0o600))

	statuses := c.roll("--limit", node01, "--kubeconfig", kubeconfig).exits(0).eventsOf(event.NodeStatus, node01)
	if last := statuses[len(statuses)-1]; !held.Load() || last.Node.Cordoned {
		t.Errorf("the last status is %q; the watch was held: %t", last.Message, held.Load())
	}
}
