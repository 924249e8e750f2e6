package tui

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"nodelift/internal/event"
)

func everyKey() []string {
	names := slices.Sorted(maps.Keys(namedKeys))
	for r := ' '; r <= '~'; r++ {
		names = append(names, string(r))
	}
	return names
}

func TestNoSingleKeyChangesTheCluster(t *testing.T) {
	harmless := map[string]bool{"pause": true, "1 recheck": true, "1 no": true, "2 no": true, "2 recheck": true, "1 losses": true, "1 fix eviction": true, "1 recheck " + node1: true}
	for _, name := range []string{"host-key", "blocked", "ready", "plan", "step-all-hosts", "step", "wait", "failure", "stopping", "memory", "fix", "loss", "plan-hosts"} {
		for _, pressed := range everyKey() {
			s := newSession(t, 80, 24)
			moments[name](s)
			s.keys(pressed, pressed)
			for _, command := range s.sent {
				if mayStop := pressed == "ctrl+c" || !s.consented; !harmless[command] && (command != "stop" || !mayStop) {
					t.Errorf("%s: %q sent %q", name, pressed, command)
				}
			}
		}
	}
}

func TestKeysSendTheirCommands(t *testing.T) {
	for _, c := range []struct {
		moment string
		keys   string
		want   []string
		quits  bool
	}{
		{"host-key", "y enter", []string{"1 yes"}, false},
		{"host-key", "n", []string{"1 no"}, false},
		{"secret", "q ? y x backspace aa enter", []string{"1 yes q?yaa"}, false},
		{"secret", "x esc", []string{"1 no"}, false},
		{"secret", "ctrl+c", []string{"stop"}, true},
		{"starting", "q", []string{"stop"}, true},
		{"blocked", "c c", []string{"1 recheck"}, false},
		{"blocked", "tab y enter", nil, false},
		{"blocked", "q", []string{"stop"}, true},
		{"blocked", "d", []string{"1 losses"}, false},
		{"blocked", "f", nil, false},
		{"blocked", "l down l c", []string{"1 recheck " + node1 + "," + tokyo}, false},
		{"blocked", "l l c", []string{"1 recheck"}, false},
		{"blocked", "home l down l down l down l down l down l down l c", []string{"1 recheck " + strings.Join([]string{node1, tokyo, node2, infra, balancer}, ",")}, false},
		{"loss", "y enter", []string{"2 yes"}, false},
		{"memory", "f", []string{"1 fix eviction"}, false},
		{"memory", "esc v f", []string{"1 fix eviction"}, false},
		{"choices", "tab y enter", nil, false},
		{"choices", "c", []string{"1 recheck 3.11 " + node2}, false},
		{"choices", "l t tab y enter", []string{"1 yes"}, false},
		{"memory", "esc tab l f", nil, false},
		{"plan-hosts", "c", []string{"1 recheck " + node1}, false},
		{"plan-hosts", "y enter", nil, false},
		{"plan-hosts", "up l v y enter", []string{"1 yes"}, false},
		{"plan-hosts", "tab l c", []string{"1 recheck " + node2 + "," + node1}, false},
		{"plan", "l l v l c", []string{"1 recheck"}, false},
		{"fix", "y enter", []string{"2 yes"}, false},
		{"fix", "n", []string{"2 no"}, false},
		{"ready", "l t d c", []string{"1 recheck"}, false},
		{"ready", "y enter", nil, false},
		{"plan", "y enter", []string{"1 yes"}, false},
		{"plan", "y enter ctrl+c", []string{"1 yes", "stop"}, false},
		{"plan", "y ctrl+c", []string{"stop"}, true},
		{"step-all-hosts", "n enter", nil, false},
		{"step", "s enter s enter", []string{"3 step"}, false},
		{"step", "n enter", []string{"3 node"}, false},
		{"step", "a enter", []string{"3 all"}, false},
		{"step", "a s enter", []string{"3 step"}, false},
		{"step", "a esc enter", nil, false},
		{"step", "a x enter", nil, false},
		{"step", "as enter", nil, false},
		{"step", "tab tab s enter", []string{"3 step"}, false},
		{"wait", "p p", []string{"pause"}, false},
		{"wait", "q enter", []string{"stop"}, false},
		{"wait", "ctrl+c ctrl+c", []string{"stop", "stop"}, false},
		{"stopping", "q enter", []string{"stop"}, false},
		{"failure", "r enter", []string{"4 retry"}, false},
		{"end", "q", nil, true},
		{"end", "ctrl+c", nil, true},
	} {
		t.Run(c.moment+" "+c.keys, func(t *testing.T) {
			s := newSession(t, 80, 24)
			moments[c.moment](s)
			s.keys(strings.Fields(c.keys)...)
			s.wantSent(c.want...)
			if s.quit != c.quits {
				t.Errorf("quit = %v", s.quit)
			}
		})
	}
}

func TestAConfirmationDiesWithItsQuestion(t *testing.T) {
	s := newSession(t, 80, 24)
	s.proposingDrain()
	s.keys("s")
	s.ask(event.AskStep, node1, "stop", "")
	s.keys("enter")
	s.wantSent()
}

func TestPastedTextIsNoCommand(t *testing.T) {
	s := newSession(t, 80, 24)
	s.proposingDrain()
	s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("a"), Paste: true})
	s.keys("enter")
	s.wantSent()
}

func TestAQuestionThatCannotBeReadCannotBeAnswered(t *testing.T) {
	s := newSession(t, 40, 10)
	s.proposingDrain()
	s.keys("a", "enter", "ctrl+c")
	s.wantSent("stop")
}

func TestATerminalThatIsTooSmallSaysWhatCtrlCDoes(t *testing.T) {
	for moment, want := range map[string]string{"step": "Ctrl-C stops it", "attached": "Ctrl-C detaches"} {
		s := newSession(t, 120, 10)
		moments[moment](s)
		s.wantShown(want)
	}
}

func TestASecretIsNeitherShownNorKept(t *testing.T) {
	s := newSession(t, 80, 24)
	s.askingSecret()
	before := s.View()
	s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("correct horse"), Paste: true})
	if s.View() != before {
		t.Errorf("typing changed the screen:\n%s", s.text())
	}
	s.keys("enter")
	s.ask(event.AskSecret, "", "", "Password for sudo:")
	s.keys("x", "enter")
	s.wantSent("1 yes correct horse", "2 yes x")
}

func TestADisabledKeySaysWhy(t *testing.T) {
	s := newSession(t, 80, 24)
	s.blocked()
	s.keys("y")
	s.wantShown("y does nothing now: preflight found blockers.")
	s.keys("down")
	s.wantHidden("does nothing")
}

func TestAStopFromOutsideBeforeConsentLeavesAtOnce(t *testing.T) {
	s := newSession(t, 80, 24)
	s.ready()
	s.emit(event.Event{Type: event.RunFinished, Outcome: &event.Outcome{Result: event.Stopped}})
	if !s.quit {
		t.Errorf("still showing:\n%s", s.text())
	}
}

func TestNothingToDoEndsOnTheEndScreen(t *testing.T) {
	s := newSession(t, 80, 24)
	s.checked()
	s.emit(event.Event{Type: event.RunFinished, Outcome: &event.Outcome{Result: event.Succeeded}})
	s.wantShown("[End]", "Nothing was changed.")
	s.keys("tab")
	s.wantShown("[Preflight]")
}

func TestCheckingAgainVoidsFindingsAndPlan(t *testing.T) {
	s := newSession(t, 80, 24)
	s.blocked()
	s.keys("tab", "c")
	s.emit(event.Event{Type: event.Answered}, event.Event{Type: event.PreflightStarted})
	s.wantShown("[Preflight]", "0/6 hosts")
	s.wantHidden("Plan")
	s.wantHidden("✗")
}

func TestTheRunStaysInSightOnEarlierScreens(t *testing.T) {
	s := newSession(t, 80, 24)
	s.waiting()
	s.keys("shift+tab")
	s.wantShown("[Plan]", "Phase 1 of 2", "the sync pod to write")
	s.keys("shift+tab")
	s.wantShown("[Preflight]", lowDisk.Summary, "gives up in 8m45s")
	s.emit(event.Event{Type: event.StepFailed, Host: node1, Step: "config-wait", Message: crashLoop})
	s.ask(event.AskFailure, node1, "config-wait", "")
	s.wantShown("[Run]", "› node1")
}

func TestSelectionFollowsTheRunUntilMoved(t *testing.T) {
	s := newSession(t, 80, 24)
	s.waiting()
	s.emit(event.Event{Type: event.StepDone, Host: node1, Step: "config-wait"}, event.Event{Type: event.StepStarted, Host: node2, Step: "cordon"})
	s.wantShown("› node1")
	s.emit(event.Event{Type: event.HostDone, Host: node1})
	s.wantShown("› node2")
	s.keys("kk")
	s.runSteps(node2, "cordon", "drain")
	s.wantShown("› infra1")
	s.ask(event.AskStep, node2, "swap-off", "")
	s.wantShown("› node2")
}

func TestOpenDetailsStayWithTheirHost(t *testing.T) {
	s := newSession(t, 80, 24)
	s.waiting()
	s.keys("enter")
	s.emit(event.Event{Type: event.StepDone, Host: node1, Step: "config-wait"}, event.Event{Type: event.StepStarted, Host: node2, Step: "cordon"})
	s.wantShown("── " + node1)
}

func TestAWaitIsShownBeforeItsStepStartsAndWhileItIsUndone(t *testing.T) {
	for _, id := range []string{"drain", "cordon"} {
		s := newSession(t, 80, 24)
		s.proposingDrain()
		s.emit(event.Event{Type: event.Answered}, event.Event{Type: event.HostStarted, Host: node1})
		s.wantShown("Running: drain on " + node1)
		s.emit(event.Event{Type: event.StepWaiting, Host: node1, Step: id, Wait: &event.Wait{For: "the API to answer"}})
		s.wantShown("Running: "+id+" on "+node1, "Waits for the API to answer", "16/49 steps")
	}
}

func TestACancelledStepStopsRunningOnceItsNodeIsPutBack(t *testing.T) {
	s := newSession(t, 80, 24)
	s.proposingDrain()
	s.emit(event.Event{Type: event.StepStarted, Host: node1, Step: "drain"}, event.Event{Type: event.Stopping})
	s.wantShown("Running: drain")
	s.emit(event.Event{Type: event.Note, Host: node1, Step: "cordon", Message: "undone"})
	s.wantShown("stopped in drain", "undone")
	s.wantHidden("Running: drain")
}

func TestScrollingStopsAtBothEnds(t *testing.T) {
	s := newSession(t, 80, 24)
	s.readingPlan()
	top := s.text()
	s.keys("end", "down")
	s.wantShown("Do workloads on " + tokyo)
	bottom := s.text()
	if s.keys("up"); s.text() == bottom {
		t.Error("one line up from the bottom changed nothing")
	}
	if s.keys("home", "up"); s.text() != top {
		t.Errorf("not back at the top:\n%s", s.text())
	}
}

func TestTheManualListsTheBindings(t *testing.T) {
	rows := []string{"| Key | Does | Enter confirms |", "|---|---|---|"}
	for _, b := range bindings() {
		confirmed := "no"
		if b.confirm != nil {
			confirmed = "yes"
		}
		rows = append(rows, "| `"+b.Help().Key+"` | "+b.about+" | "+confirmed+" |")
	}
	want := strings.Join(rows, "\n") + "\n"
	const path = "../docs/ui.md"
	manual, err := os.ReadFile(path)
	if err == nil && *update {
		manual = regexp.MustCompile(`\| Key \|.*\n(\|.*\n)*`).ReplaceAllLiteral(manual, []byte(want))
		err = os.WriteFile(path, manual, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(manual), "\n"+want+"\n") {
		t.Errorf("docs/ui.md should have this table:\n%s", want)
	}
}
