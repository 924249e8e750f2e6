package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodelift/internal/event"
)

func TestStatusAndAttachFollowARunFromElsewhere(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	nodelift(t, "status", "--state-dir", state).exits(2).says("there is no journal of a run")
	c.BlockSync(infra1, true)
	var attached ran
	var following sync.WaitGroup
	run := c.upgradeUntil(func(e event.Event) bool { return e.Type == event.StepWaiting && e.Step == "config-wait" }, func(*os.Process) {
		nodelift(t, "status", "--state-dir", state).exits(0).says("State: running. Phase: Workers", "in-hand", "config-wait: ")
		following.Go(func() { attached = nodelift(t, "attach", "--state-dir", state, "-o", "json") })

		term := onTerminal(t, exec.Command(binary, "attach", "--state-dir", state))
		term.shows("[Run]", "Running: config-wait on infra1", "q detach")
		term.typeKeys("\x03")
		term.exits(0)
		c.BlockSync(infra1, false)
	}, "--state-dir", state).exits(0)

	following.Wait()
	if attached.exits(0); attached.stdout != run.stdout {
		t.Errorf("attach saw another run:\n%s", digest(attached.stdout))
	}
	var status struct{ State string }
	if c.must(json.Unmarshal([]byte(nodelift(t, "status", run.events()[0].Run.ID, "--state-dir", state, "-o", "json").stdout), &status)); status.State != "succeeded" {
		t.Errorf("the finished run is %q", status.State)
	}
}

func TestTheJournalOfAKilledRunOpensWithItsCommandsEvenWhenTorn(t *testing.T) {
	t.Parallel()
	c, state := rehearse(t, "tour"), t.TempDir()
	c.upgradeUntil(starts("config-wait", infra1), kill, "--state-dir", state)
	journals, _ := filepath.Glob(state + "/runs/*.jsonl")
	content, err := os.ReadFile(journals[0])
	if c.must(err); !slices.ContainsFunc(strings.Split(string(content), "\n"), func(line string) bool {
		return strings.Contains(line, `"type":"command"`) && strings.Contains(line, "yum install -y atomic-openshift") && strings.Contains(line, "Complete!")
	}) {
		t.Error("the journal lacks the install and its output")
	}
	c.must(os.WriteFile(journals[0], append(content, `{"time":"2027-`...), 0o600))
	nodelift(t, "status", "--state-dir", state).exits(0).says("State: died", "in-hand", "Run the same command again")

	c.must(os.WriteFile(journals[0], []byte("{\"nodelift_journal\":1}\n{\"type\":\"plan\"}\n"), 0o600))
	nodelift(t, "status", "--state-dir", state).exits(2).says(".jsonl:2: ")
}

func TestNothingChangesWithoutAJournal(t *testing.T) {
	t.Parallel()
	c := rehearse(t, "tour")
	c.staysUnchanged(func() { c.upgrade("--state-dir", c.Inventory()).exits(1).says("the journal cannot be written") })
}
