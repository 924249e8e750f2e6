package e2e

import (
	"os"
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
	c.must(c.AddPod(barePod("debug", node01)))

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
