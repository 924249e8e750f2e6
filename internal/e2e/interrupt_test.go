package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"nodelift/internal/event"
	"nodelift/internal/practice"
)

func kill(process *os.Process) { _ = process.Kill() }

func TestARunKilledAtAnyStepIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"download", "cordon", "drain", "swap-off", "stop", "packages", "bootstrap", "start", "config-wait", "restart", "ready", "uncordon", "workloads"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			c := rehearse(t, "tour")
			c.upgradeUntil(starts(step, node01), kill)
			again := c.upgrade().exits(0)
			c.isUpgraded("3.10")
			if step != "download" && len(again.stepsStarted(infra1)) > 0 {
				t.Errorf("a finished node got %v", again.stepsStarted(infra1))
			}
			if c.PeakUnavailable() > 1 || c.swapIsOn(node01) {
				t.Errorf("%d nodes were out at once; swap on: %t", c.PeakUnavailable(), c.swapIsOn(node01))
			}
		})
	}
}

func TestAHalfDoneNodeIsFinishedBeforeBlockersCount(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.upgradeUntil(starts("packages", infra1), kill)
	c.run("roll", "--yes").exits(3).says("an earlier upgrade to 3.10.", "has not finished on "+infra1)
	c.must(c.AddPod(barePod("debug")))

	run := c.upgrade().exits(3)
	if c.isInService(infra1); slices.Contains(run.stepsStarted(node01), "cordon") {
		t.Error("the blocked node was cordoned")
	}
}

func TestASignalFinishesTheNodeInHandAndStartsNoOther(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		c := rehearse(t, "tour")
		run := c.upgradeUntil(starts("packages", infra1), func(p *os.Process) { _ = p.Signal(signal) }).exits(code).says("1 of 3 hosts done", "Run the same command again")
		if c.isInService(infra1); slices.Contains(run.stepsStarted(node01), "cordon") {
			t.Error("another node was started")
		}
	}
}

func TestALostLinkIsWaitedFor(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour", func(_ *practice.Scenario, o *practice.Options) { o.Speed = 2 })
	c.upgradeUntil(starts("packages", infra1), func(*os.Process) {
		// The API is tunnelled through one of the masters.
		for _, host := range append(c.Hosts("master"), infra1) {
			c.SetReachable(host, false)
		}
		for _, host := range append(c.Hosts("master")[1:], infra1) {
			c.SetReachable(host, true)
		}
	}).exits(0)
	c.isUpgraded("3.10")
}

func TestASecondRunFindsTheClusterHeld(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.BlockSync(infra1, true)
	c.upgradeUntil(starts("config-wait", infra1), func(*os.Process) {
		second := c.upgrade().exits(4).says("another run holds this cluster")
		if steps := second.eventsOf(event.StepStarted, ""); len(steps) > 0 {
			t.Errorf("the second run started %v", steps)
		}
		c.BlockSync(infra1, false)
	}).exits(0)
	c.isUpgraded("3.10")
}

func TestOfTwoRunsStartedTogetherExactlyOneProceeds(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.BlockSync(infra1, true) // so that the winner is still at work when the other asks
	codes := make(chan int)
	for range 2 {
		go func() { codes <- c.upgrade().code }()
	}
	first := <-codes
	c.BlockSync(infra1, false)
	if second := <-codes; first != 4 || second != 0 {
		t.Errorf("the runs ended with %d and %d", first, second)
	}
	c.isUpgraded("3.10")
}

func TestARollContinuesWithTheNodesThatItHasNotDone(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	roll := func() *exec.Cmd {
		return exec.Command(binary, "roll", "-i", c.Inventory(), "--limit", "nodes:!masters", "--yes", "-o", "json", "--state-dir", t.TempDir())
	}
	watch(t, roll(), cue{starts("restart", node01), kill})
	again := finish(t, roll()).exits(0).says("continues the roll")
	if len(again.stepsStarted(infra1)) > 0 || !slices.Contains(again.stepsStarted(node01), "ready") || !slices.Contains(again.stepsStarted(node02), "cordon") {
		t.Errorf("the wrong nodes were rolled:\n%s", digest(again.stdout))
	}
	finish(t, roll()).exits(0).says("Rolled 3 nodes.")
}

func TestAClosedOutputPipeDoesNotEndTheRun(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	cmd := exec.Command(binary, c.upgradeArgs()...)
	pipe, err := cmd.StdoutPipe()
	c.must(errors.Join(err, cmd.Start(), pipe.Close(), cmd.Wait()))
	c.isUpgraded("3.10")
}

func TestASecondSignalStopsAtOnceAndSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.BlockSync(infra1, true)
	interrupt := func(p *os.Process) { _ = p.Signal(os.Interrupt) }
	watch(t, exec.Command(binary, c.upgradeArgs()...), cue{starts("config-wait", infra1), interrupt}, cue{func(e event.Event) bool { return e.Type == event.Stopping }, interrupt}).
		exits(130).says("Left cordoned: " + infra1)
}

func TestCtrlZThenBgGoesOnInLinesAndFgBringsTheUIBack(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.BlockSync(infra1, true)
	c.BlockSync(node01, true)
	term, _ := inShell(t, filepath.Dir(c.Inventory()), "before=$(stty -g)")
	term.typeKeys(`"$NODELIFT" -i hosts --to 3.10 --yes` + "\n")
	term.shows("Running: config-wait on infra1")

	term.typeKeys("\x1a")
	term.shows("Stopped")
	term.typeKeys(`test "$(stty -g)" = "$before" && bg` + "\n")
	c.BlockSync(infra1, false)
	term.until("plain lines about the next node", regexp.MustCompile(`:\d\d  node01\S+ +config-wait`).MatchString)

	term.typeKeys("fg; echo \"finished=$?.\"\n")
	term.shows("[Run]", "Running: config-wait on node01")
	c.BlockSync(node01, false)
	term.shows("Upgraded 3 nodes", "finished=0.")
}

func TestRollbackRefusesWhatItCannotPutBack(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.staysUnchanged(func() {
		c.run("rollback", node01, "--yes").exits(3).says("kubeadm workers only")
		c.run("rollback", "nowhere", "--yes").exits(2).says("nowhere is not in the inventory")
	})
}
