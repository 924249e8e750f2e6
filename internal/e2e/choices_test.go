package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"nodelift/internal/practice"
)

func (c rehearsal) assistant(args ...string) *terminal {
	c.t.Helper()
	return onTerminal(c.t, exec.Command(binary, append([]string{"-i", c.Inventory()}, args...)...))
}

// find narrows the table to the rows with the text, and waits for the given one to be selected.
func (term *terminal) find(text, row string) {
	term.t.Helper()
	term.typeKeys("/")
	term.shows("enter done")
	term.typeKeys(text)
	term.shows("search: "+text, "› "+row)
	term.typeKeys("\r")
	term.shows("? help")
}

func (term *terminal) runAllTheRest() {
	term.t.Helper()
	term.shows("a all the rest")
	term.confirm("a", "Run all the rest")
}

func TestAFixIsPreviewedAndAppliedFromTheUI(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	term := c.assistant("--to", "3.10", "--state-dir", state)
	term.shows("Ready to start")
	term.find("node01", "node01")
	c.staysUnchanged(func() {
		term.typeKeys("f")
		term.shows("nodelift fix", "[Plan]", "n not now")
		term.scrollTo("+#/var/swapfile")
		term.typeKeys("n")
		term.shows("nodelift upgrade", "Press tab to read the plan", "f fix")
	})

	term.typeKeys("f")
	term.shows("nodelift fix", "[Plan]", "y accept plan")
	term.confirm("y", "Start the fix")
	term.runAllTheRest()
	term.shows("nodelift upgrade", "Press tab to read the plan")
	if c.swapIsOn(node01) || c.swapIsOn(infra1) {
		t.Error("swap is still on")
	}

	// The fix was approved to its end, and the upgrade must ask all the same.
	term.acceptPlan()
	term.shows("Next: ", "s this step")
	term.confirm("q", "Stop?")
	term.shows("[End]", "The fix for swap was applied", "/etc/fstab on 3 hosts")
	term.typeKeys("q")
	term.exits(130)
	nodelift(t, "report", "--state-dir", state).exits(0).says("## Fix", "+#/var/swapfile", "## Upgrade from 3.9")
}

func TestAHostIsLeftOutFromTheUI(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.SetReachable(node02, false)
	term := c.assistant("--to", "3.10")
	term.shows("Blocked", "› node02", "l leave out")
	term.typeKeys("l")
	term.shows("Press c to check and plan")
	term.typeKeys("c")
	term.acceptPlan()
	term.runAllTheRest()
	term.shows("[End]", "Upgraded 2 nodes", "Left out: "+node02)
	term.typeKeys("q")
	term.exits(0)
	term.shows("Left out: " + node02)
	if !c.swapIsOn(node02) || c.swapIsOn(node01) {
		t.Error("node02, and it alone, should be as it was")
	}
}

func TestAHostIsLeftOutFromThePlan(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	term := c.assistant("--to", "3.10")
	term.openPlan()
	term.shows("(3 hosts", "l leave hosts out")
	term.typeKeys("l")
	term.shows("v by phase")
	term.find("node02", "node02")
	term.typeKeys("l")
	term.shows("Press c to check and plan")
	term.typeKeys("c")
	term.shows("[Plan]", "(2 hosts", "Left out  "+node02, "y accept plan")
	term.confirm("y", "Start the upgrade")
	term.runAllTheRest()
	term.shows("[End]", "Upgraded 2 nodes", "Left out: "+node02)
	term.typeKeys("q")
	term.exits(0)
	if !c.swapIsOn(node02) || c.swapIsOn(node01) {
		t.Error("node02, and it alone, should be as it was")
	}
}

func TestEachLossIsAQuestionOfItsOwn(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "blocked-drain")
	term := c.assistant("--to", "3.11", "--ignore-check", "capacity")
	c.staysUnchanged(func() {
		term.shows("Blocked", "(2 questions)")
		term.typeKeys("d")
		term.shows("1 of 2", "y accept loss")
		term.confirm("y", "It cannot be undone")
		term.shows("2 of 2", "n refuse")
		refused := regexp.MustCompile(`2 of 2.*\s+(--delete\S+)`).FindStringSubmatch(term.screen())
		term.typeKeys("n")
		term.shows("Blocked", "(1 question)")
		term.typeKeys("q")
		term.exits(3)
		if flags := regexp.MustCompile(`--delete[^\s\x1b]+`).FindAllString(term.output()[strings.LastIndex(term.output(), "BLOCKER  drain: a drain would lose"):], -1); len(flags) != 1 || flags[0] != refused[1] {
			t.Errorf("%q still lack consent, want %q", flags, refused)
		}
	})
}

func TestTheFirstScreenNeedsNoHost(t *testing.T) {
	t.Parallel()
	c, shown := rehearse(t, "tour"), make(chan struct{})
	c.Intercept(func(practice.Call) practice.Fault {
		select {
		case <-shown:
		case <-t.Context().Done():
		}
		return practice.Proceed
	})
	term := c.assistant()
	term.shows("[Preflight]", "0/6 hosts", "node01", "? help")
	close(shown)
	term.shows("6/6 hosts", "Ready to start", "Reachable [3.10]")
	term.typeKeys("q")
	term.exits(130)
}

func TestAFrozenTerminalDoesNotHoldTheUpgrade(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	c.BlockSync(infra1, true)
	term := c.assistant("--to", "3.10", "--yes", "--state-dir", state)
	term.shows("Running: config-wait")
	thaw := term.freeze()
	c.BlockSync(infra1, false)
	nodelift(t, "attach", "--state-dir", state).exits(0).says("Upgraded 3 nodes")
	thaw()
	term.exits(0)
}

func smallKubeadm(s *practice.Scenario, _ *practice.Options) { s.Masters, s.Compute = 1, 1 }

func TestAFartherVersionIsChosenInTheUI(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "kubeadm", smallKubeadm)
	term := c.assistant()
	term.shows("Reachable [1.35]  1.36", "t target")
	term.typeKeys("t")
	term.shows("[1.36]", "Press c")
	term.typeKeys("c")
	term.shows("1.34.1 → 1.35.2 (→ 1.36")
	term.acceptPlan()
	term.runAllTheRest()
	term.shows("[End]", "✓ Done", "1.34.1 → 1.36.2 on 2 nodes")
	term.typeKeys("q")
	term.exits(0)
}

func TestARunThatIsOutOfTimeHasItsOwnExitCodeAndEnd(t *testing.T) {
	t.Parallel()
	term := rehearse(t, "tour").assistant("--to", "3.10", "--until", "1ns")
	term.acceptPlan()
	term.runAllTheRest()
	term.shows("[End]", "! Out of time", "a later --until")
	term.typeKeys("q")
	term.exits(5)
}
