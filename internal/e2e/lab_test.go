//go:build lab

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/lab"
)

var labNodes = []string{"cp1", "w1", "w2"}

type realCluster struct {
	*lab.Lab
	t *testing.T
}

func startLab(t *testing.T) realCluster {
	t.Helper()
	return startLabAs(t, lab.Standard)
}

func startLabAs(t *testing.T, shape lab.Shape) realCluster {
	t.Helper()
	l, err := lab.Up(t.Context(), t.Output(), shape)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Down(); err != nil {
			t.Error(err)
		}
	})
	return realCluster{l, t}
}

func (c realCluster) nodelift(args ...string) ran {
	c.t.Helper()
	return finish(c.t, c.Command(c.t.Context(), binary, append(args, "-i", c.Inventory())...))
}

func (c realCluster) on(node, script string) string {
	c.t.Helper()
	output, err := c.SSH(c.t.Context(), node, script)
	if err != nil {
		c.t.Fatal(err)
	}
	return strings.TrimSpace(output)
}

func (c realCluster) expect(node, script, want string) {
	c.t.Helper()
	if got := c.on(node, script); got != want {
		c.t.Errorf("%s: %s gives %q, want %q", node, script, got, want)
	}
}

// nodeState returns the kubelet's version, Ready, and "true" if the node is cordoned.
func (c realCluster) nodeState(node string) string {
	c.t.Helper()
	state, err := c.Kubectl(c.t.Context(), "get", "node", node, "-o",
		`jsonpath={.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status} {.spec.unschedulable}`)
	if err != nil {
		c.t.Fatal(err)
	}
	return strings.TrimSpace(state)
}

// fingerprint changes with any restart, install or edit that nodelift could make.
func (c realCluster) fingerprint(node string) string {
	return c.on(node, "systemctl show -p ExecMainStartTimestampMonotonic kubelet; cat /proc/swaps; sha256sum /var/lib/dpkg/status /etc/fstab /var/lib/kubelet/config.yaml; ls -R /var/lib/nodelift 2>&1 || true")
}

// watchServing follows the web pods with kubectl, and returns a function that gives the fewest
// that were ever running and not on their way out, and how many different pods it saw.
func (c realCluster) watchServing() func() (fewest, seen int) {
	ctx, stop := context.WithCancel(c.t.Context())
	fewest, names, done := 2, map[string]bool{}, make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(time.Second) { // the API goes away while it is upgraded
			watch := c.KubectlCommand(ctx, "get", "pods", "-l", "app=web", "--watch", "-o",
				`jsonpath={.metadata.name} {.status.containerStatuses[0].ready}{.metadata.deletionTimestamp}{"\n"}`)
			lines, err := watch.StdoutPipe()
			if err != nil || watch.Start() != nil {
				continue
			}
			serving := map[string]bool{}
			for scanner := bufio.NewScanner(lines); scanner.Scan(); {
				name, state, _ := strings.Cut(scanner.Text(), " ")
				names[name], serving[name] = true, state == "true"
				if count := countTrue(serving); len(serving) >= 2 {
					fewest = min(fewest, count)
				}
			}
			_ = watch.Wait()
		}
	}()
	return func() (int, int) {
		stop()
		<-done
		return fewest, len(names)
	}
}

func countTrue(set map[string]bool) (n int) {
	for _, value := range set {
		if value {
			n++
		}
	}
	return n
}

func logSteps(r ran) {
	for _, e := range r.events() {
		if e.Type == event.StepDone || e.Type == event.StepFailed || e.Type == event.Note || e.Type == event.RunFinished {
			r.t.Logf("%s %s %s: %s", e.Time.Format(time.TimeOnly), e.Host, e.Step, e.Message)
		}
	}
}

func TestEmulatedLabUpgradesOneMinor(t *testing.T) {
	c := startLab(t)
	const swapLine = "/var/swapfile swap swap defaults 0 0"
	c.on("w1", "set -e; dd if=/dev/zero of=/var/swapfile bs=1M count=32 status=none; chmod 600 /var/swapfile; mkswap -q /var/swapfile; echo '"+swapLine+"' >>/etc/fstab; swapon -a")
	c.on("w2", "echo 'maxPods: 77' >>/var/lib/kubelet/config.yaml; apt-mark unhold kubectl; apt-mark hold containerd")
	c.on("w2", `set -e; dd if=/dev/zero of=/own bs=1M count=8 status=none; chmod 600 /own; mkswap -q /own
printf '[Swap]\nWhat=/own\n[Install]\nWantedBy=swap.target\n' >/etc/systemd/system/own.swap; systemctl enable -q --now own.swap`)
	c.usePerMinorRepository("w1")
	fstab := c.on("w1", "cat /etc/fstab")
	holds := map[string]string{}
	for _, node := range labNodes {
		holds[node] = c.on(node, "apt-mark showhold")
	}
	serving := c.watchServing()

	const minor = "1.33"
	run := c.nodelift("upgrade", "--to", minor, "--yes", "-o", "json")
	logSteps(run)
	run.exits(0)

	if fewest, seen := serving(); fewest < 1 || seen < 4 {
		t.Errorf("of %d web pods seen, %d served at the worst moment; the budget needs 1, and both had to move", seen, fewest)
	}
	for _, node := range labNodes {
		if state := c.nodeState(node); state != "v"+lab.NextVersion+" True" {
			t.Errorf("%s is %q", node, state)
		}
		c.expect(node, "apt-mark showhold", holds[node])
		c.expect(node, "kubeadm version -o short; wc -l </proc/swaps", "v"+lab.NextVersion+"\n1")
	}
	c.expect("w1", "cat /etc/fstab", strings.Replace(fstab, swapLine, "#"+swapLine, 1))
	c.expect("w2", "systemctl is-enabled own.swap || true", "disabled")
	c.expect("w2", "grep maxPods /var/lib/kubelet/config.yaml", "maxPods: 77")
	c.expect("cp1", `f=$(ls /var/lib/nodelift/backups/*/etcd-snapshot.db); [ "$(head -c -32 $f | sha256sum | cut -c-64)" = "$(tail -c 32 $f | od -An -tx1 | tr -d ' \n')" ] && stat -c %a $f`, "600")
	events := run.events()
	for i := 1; i < len(events); i++ {
		if silence := events[i].Time.Sub(events[i-1].Time); silence > 30*time.Second {
			t.Errorf("no event for %s before %+v", silence, events[i])
		}
	}

	before := fmt.Sprint(c.fingerprint("cp1"), c.fingerprint("w1"), c.fingerprint("w2"))
	again := c.nodelift("upgrade", "--to", minor, "--yes", "-o", "json").exits(0).says("Nothing to do")
	if after := fmt.Sprint(c.fingerprint("cp1"), c.fingerprint("w1"), c.fingerprint("w2")); after != before || len(again.stepsStarted("")) > 0 {
		t.Errorf("the second run changed something: steps %v\n%s\n%s", again.stepsStarted(""), before, after)
	}
}

func TestLabKubeletThatCannotStart(t *testing.T) {
	c := startLabAs(t, lab.Quick)
	c.on("w1", "echo KUBELET_EXTRA_ARGS=--no-such-flag >/etc/default/kubelet")
	untouched := c.fingerprint("w2")

	run := c.nodelift("roll", "--limit", "kube_node", "--yes", "-o", "json")
	state := c.nodeState("w1")
	logSteps(run)
	run.fails("ready", "w1", "crash loop", "unknown flag: --no-such-flag", "Cause: The service is given --no-such-flag")

	if state != "v"+lab.FromVersion+" True true" {
		t.Errorf("w1 is %q, want a stale Ready under the cordon", state)
	}
	t.Log("the kubelet's starts and exits, by the guest's clock:\n" + c.on("w1", "journalctl -u kubelet -o short-precise --no-pager -n 300 | grep -E 'Started kubelet|Main process exited' | tail -n 6"))
	if steps := run.stepsStarted("w2"); len(steps) > 0 || c.fingerprint("w2") != untouched || c.nodeState("w2") != "v"+lab.FromVersion+" True" {
		t.Errorf("w2 was touched: %v", steps)
	}

	c.on("w1", "rm /etc/default/kubelet")
	mended := c.nodelift("roll", "--limit", "w1", "--yes", "-o", "json").exits(0)
	if steps := mended.stepsStarted("w1"); slices.Contains(steps, "cordon") || c.nodeState("w1") != "v"+lab.FromVersion+" True" {
		t.Errorf("after the mend, w1 is %q, by the steps %v", c.nodeState("w1"), steps)
	}
}
