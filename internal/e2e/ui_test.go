package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice"
)

// confirm presses a key that changes the cluster, reads its question and agrees.
func (term *terminal) confirm(key, question string) {
	term.t.Helper()
	term.typeKeys(key)
	term.shows(question, "enter confirm")
	term.typeKeys("\r")
}

func (term *terminal) openPlan() {
	term.t.Helper()
	term.shows("Press tab to read the plan")
	term.typeKeys("\t")
	term.shows("[Plan]", "y accept plan")
}

func (term *terminal) acceptPlan() {
	term.t.Helper()
	term.openPlan()
	term.confirm("y", "Start the upgrade")
}

var proposal = regexp.MustCompile(`Next: (\S+ on .*?) ─`)

// stepUntil runs each proposed step, one key at a time, until the given one is proposed.
func (term *terminal) stepUntil(id string) {
	term.t.Helper()
	for previous := ""; ; {
		var next string
		term.until("the step after "+previous, func(screen string) bool {
			// The footer is drawn last, so with it the proposal is whole.
			if found := proposal.FindStringSubmatch(screen); found != nil && strings.Contains(screen, "s this step") {
				next = found[1]
			}
			return next != "" && next != previous
		})
		if strings.HasPrefix(next, id+" on ") {
			return
		}
		term.confirm("s", "Run "+strings.Fields(next)[0])
		previous = next
	}
}

// scrollTo goes down the plan a line at a time.
func (term *terminal) scrollTo(text string) {
	term.t.Helper()
	for top := 2; !strings.Contains(term.screen(), text); top++ {
		term.typeKeys("j")
		term.shows(fmt.Sprintf("─ %d-", top))
	}
}

// showsRow waits for a line that has the cells in this order, with only spaces between them.
func (term *terminal) showsRow(cells ...string) {
	term.t.Helper()
	row := regexp.MustCompile(strings.Join(cells, " +"))
	term.until("a row like "+row.String(), row.MatchString)
}

// assistantOn opens the UI on a practice cluster that the test can look into.
func assistantOn(t *testing.T, args ...string) (*terminal, *practice.Cluster) {
	t.Helper()
	tour, _ := practice.Find("tour")
	cluster, err := practice.Start(tour, practice.Options{Dir: t.TempDir(), Nodes: 1, Speed: 10})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	return onTerminal(t, exec.Command(binary, append([]string{"-i", cluster.Inventory(), "--to", tour.Target}, args...)...)), cluster
}

// runningWithoutSync approves a whole upgrade whose first worker does not get its configuration.
func runningWithoutSync(t *testing.T, args ...string) (term *terminal, cluster *practice.Cluster, first string) {
	t.Helper()
	term, cluster = assistantOn(t, args...)
	first = cluster.Workers()[0]
	cluster.BlockSync(first, true)
	term.acceptPlan()
	term.runAllTheRest()
	return term, cluster, first
}

func TestTheDemoIsDrivenByKeys(t *testing.T) {
	t.Parallel()
	term := onTerminal(t, exec.Command(binary, "demo"))
	term.shows("[Preflight]", "master1.practice.test", "3.9.102 → 3.10.181", "Ready to start", "for the run to mend")
	term.showsRow("node01", "worker", `3\.9`, "yes", "[✓+!]")

	term.openPlan()
	term.scrollTo("+#/var/swapfile swap swap defaults 0 0")
	term.confirm("y", "Start the upgrade of master1.practice.test?")

	term.stepUntil("cordon")
	term.shows("[Run]", "Next: cordon on infra1", "What", "Why")
	term.showsRow("infra1", `3\.9`, "yes", "[✓=]+·+", "next: cordon")
	term.confirm("s", "Run cordon on infra1")
	term.showsRow("infra1", `3\.9`, "yes, cordoned", "[✓=]+·+", "next: drain")

	term.confirm("n", "Run the remaining steps on infra1")
	term.shows("Next: images on node01")
	term.showsRow("infra1", `3\.10`, "yes", "[✓=]+", "done")
	term.showsRow("node02", `3\.9`, "yes", "[✓=]+·+", "queued")

	term.resize(250, 70)
	term.showsRow(`master1\.practice\.test`, "control-plane,etcd")
	term.confirm("a", "Run all the rest")
	term.shows("[End]", "✓ Done", "Upgraded 3 nodes")
	for _, host := range []string{"infra1", "node01", "node02"} {
		term.showsRow(host+`\.practice\.test`, "done", `3\.10`, "yes", `\d`)
	}

	term.typeKeys("q")
	term.exits(0)
	term.shows("Upgraded 3 nodes")
}

func TestTheUIChangesNothingBeforeConsent(t *testing.T) {
	t.Parallel()
	term, cluster := assistantOn(t)
	term.openPlan()
	for _, stray := range []struct{ key, reply string }{
		{"a", "a does nothing now"}, {"y", "Start the upgrade"}, {"s", "s does nothing now"}, {"\r", "enter does nothing now"},
	} {
		term.typeKeys(stray.key)
		term.shows(stray.reply)
	}
	term.typeKeys("q")
	term.exits(130)
	if changes := cluster.Changes(); len(changes) > 0 {
		t.Errorf("changed without consent: %q", changes)
	}
	if strings.Contains(term.output(), "[End]") {
		t.Error("leaving before consent showed the end screen")
	}
}

func TestTheUIShowsAWaitAndPausesAfterIt(t *testing.T) {
	t.Parallel()
	term, cluster, first := runningWithoutSync(t)

	term.shows("Running: config-wait on "+first, "Waits for", "node-config.yaml", "s so far; gives up in 9m")
	term.typeKeys("p")
	term.shows("pausing after this step")
	cluster.BlockSync(first, false)
	term.shows("Next: restart on " + first)
}

func TestAFailedStepIsRetriedFromTheUI(t *testing.T) {
	t.Parallel()
	term, cluster, first := runningWithoutSync(t, "--config-timeout", "5s")
	second := cluster.Workers()[1]

	term.shows("Failed: config-wait on "+first, "node-config.yaml", "r retry")
	if !cluster.Node(first).Spec.Unschedulable || cluster.Node(second).Spec.Unschedulable {
		t.Error("the failed node, and it alone, should be cordoned")
	}
	cluster.BlockSync(first, false)
	term.confirm("r", "Retry config-wait")
	term.shows("[End]", "✓ Done")
	term.typeKeys("q")
	term.exits(0)
}

func TestStoppingInTheUIPutsTheNodeBack(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*terminal){
		"ctrl+c": func(term *terminal) {
			term.typeKeys("\x03")
			term.shows("[End]", "! Stopped")
			term.typeKeys("q")
			term.exits(130)
		},
		"SIGTERM": func(term *terminal) {
			term.signal(syscall.SIGTERM)
			term.exits(143)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			term, cluster := assistantOn(t)
			term.acceptPlan()
			term.stepUntil("drain")
			term.shows("Next: drain", "yes, cordoned")
			stop(term)
			if first := cluster.Workers()[0]; cluster.Node(first).Spec.Unschedulable {
				t.Errorf("%s is still cordoned", first)
			}
		})
	}
}

func TestAnApprovedUpgradeOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	term, cluster, first := runningWithoutSync(t)
	term.shows("Running: config-wait")

	term.hangUp()
	cluster.BlockSync(first, false)
	term.ends(0)
}

func TestTheUIHonoursNoColor(t *testing.T) {
	t.Parallel()
	colour := regexp.MustCompile(`\x1b\[(\d+;)*3\d[;m]`)
	for _, value := range []string{"", "1"} {
		cmd := exec.Command(binary, "demo", "--nodes", "1")
		cmd.Env = []string{"NO_COLOR=" + value}
		term := onTerminal(t, cmd)
		term.openPlan()
		term.typeKeys("\x03")
		term.exits(130)
		if coloured := colour.MatchString(term.output()); coloured != (value == "") {
			t.Errorf("NO_COLOR=%q: coloured is %v", value, coloured)
		}
	}
}

func TestEveryPodThatADrainWaitsForIsListed(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	var rows []string
	for i := range 5 {
		pod := barePod(fmt.Sprint("stuck-", i))
		pod.Finalizers = []string{"example.test/hold"}
		c.must(c.AddPod(pod))
		rows = append(rows, "▸ team/"+pod.Name+" is stopping (finalizers: example.test/hold)")
	}
	c.must(c.AddWorkload(practice.Workload{Namespace: "team", Name: "solo", Replicas: 1, Customize: func(pod *corev1.PodTemplateSpec) { pod.Spec.NodeName = node01 }}))
	c.must(c.AddBudget(practice.Budget{Namespace: "team", Name: "strict", App: "solo", MinAvailable: "1"}))
	term := c.assistant("--to", "3.10", "--yes", "--limit", node01, "--delete-unmanaged-pods", "--ignore-check", "drain", "--state-dir", state)
	term.resize(180, 50)
	term.shows(append(rows, "Left      6 pods", "! team/solo-")...)
	term.typeKeys("\x03")
	term.exits(130)
	journals, _ := filepath.Glob(state + "/runs/*")
	journal, err := os.ReadFile(journals[0])
	if n := strings.Count(string(journal), `"ref":"team/stuck-0"`); err != nil || n != 1 {
		t.Errorf("the journal lists a pod that never changed %d times (%v)", n, err)
	}
}

func TestALongCommandsOutputIsShownWhileItRuns(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	script := c.localFile("echo first line; echo the token is hunter2; printf 'and again hunt'\nuntil [ -e /etc/go ]; do sleep 1; done; echo er2\n")
	run := exec.Command(binary, "roll", "-i", c.Inventory(), "--yes", "--limit", node01, "--run", script, "-e", "api_token=hunter2", "--state-dir", state, "-o", "json")
	var printed strings.Builder
	run.Stdout = &printed
	c.must(run.Start())
	t.Cleanup(func() { _ = run.Process.Kill() })
	for nodelift(t, "status", "--state-dir", state).code != 0 {
		time.Sleep(50 * time.Millisecond)
	}
	term := onTerminal(t, exec.Command(binary, "attach", "--state-dir", state))
	term.shows("Running: run", "│   first line", "│   the token is ********")
	c.must(os.WriteFile(c.Path(node01, "/etc/go"), nil, 0o600))
	c.must(run.Wait())
	journals, _ := filepath.Glob(state + "/runs/*")
	journal, err := os.ReadFile(journals[0])
	if err != nil || strings.Contains(string(journal), "hunt") || strings.Contains(printed.String(), "first line") {
		t.Errorf("the journal has part of the secret, or stdout has the output (%v):\n%s", err, journal)
	}
}
