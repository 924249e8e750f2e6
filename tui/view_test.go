package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/google/go-cmp/cmp"
	"github.com/muesli/termenv"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

var sizes = [][2]int{{80, 24}, {250, 70}}

func useColour(t testing.TB) {
	before := lipgloss.ColorProfile()
	lipgloss.SetColorProfile(termenv.ANSI)
	t.Cleanup(func() { lipgloss.SetColorProfile(before) })
}

func TestGoldenScreens(t *testing.T) {
	useColour(t)
	for name, reach := range moments {
		for _, size := range sizes {
			file := fmt.Sprintf("%s-%dx%d.txt", name, size[0], size[1])
			t.Run(file, func(t *testing.T) {
				s := newSession(t, size[0], size[1])
				reach(s)
				path := filepath.Join("..", "testdata", "screens", file)
				if *update {
					if err := os.WriteFile(path, []byte(s.text()), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				want, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(string(want), s.text()); diff != "" {
					t.Errorf("screen differs; if that is meant, run go test ./tui -update (-want +got):\n%s", diff)
				}
			})
		}
	}
}

func (s *session) wantFullFrame() {
	s.Helper()
	lines := strings.Split(s.View(), "\n")
	if len(lines) != s.height || slices.ContainsFunc(lines, func(line string) bool { return widthOf(line) > s.width }) {
		s.Fatalf("the frame is not %dx%d:\n%s", s.width, s.height, s.text())
	}
}

func TestIdentityAndKeysSurviveEverySize(t *testing.T) {
	for name, reach := range moments {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, 80, 24)
			reach(s)
			for _, width := range []int{1, minWidth - 1, minWidth, 79, 100, sideBySideWidth - 1, sideBySideWidth} {
				for _, height := range []int{1, minHeight - 1, minHeight, 23, 50} {
					s.resize(width, height)
					s.wantFullFrame()
					if s.tooSmall() {
						continue
					}
					s.wantShown("master1", map[string]string{"upgrade": "→ 3.10", "fix": "ahead of 3.10"}[s.run.Operation])
					if footer := last(strings.Split(s.View(), "\n")); !strings.Contains(footer, "help") && !strings.Contains(footer, "esc") {
						t.Errorf("no keys at %dx%d:\n%s", width, height, s.text())
					}
				}
			}
		})
	}
}

func TestResizingGivesTheSameScreenAsStartingAtThatSize(t *testing.T) {
	for _, name := range []string{"plan", "wait", "end"} {
		resized, fresh := newSession(t, 250, 70), newSession(t, 80, 24)
		moments[name](resized)
		moments[name](fresh)
		resized.View()
		resized.resize(80, 24)
		resized.resize(0, 0)
		if diff := cmp.Diff(fresh.text(), resized.text()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestColoursComeFromThePalette(t *testing.T) {
	useColour(t)
	lipgloss.SetColorProfile(termenv.TrueColor)
	for name, reach := range moments {
		s := newSession(t, 80, 24)
		reach(s)
		if view := s.View(); !strings.Contains(view, "\x1b[") || strings.Contains(view, "8;5;") || strings.Contains(view, "8;2;") {
			t.Errorf("%s is unstyled, or uses a fixed colour that may vanish on some background: %q", name, view)
		}
	}
}

func TestPaleColoursCarryNoText(t *testing.T) {
	useColour(t)
	// The colours that fade on white or on black, and what follows each until the next change of style.
	pale := regexp.MustCompile(`\x1b\[(?:\d+;)*(?:3[23467]|9\d)(?:;\d+)*m([^\x1b]*)`)
	found := 0
	for name, reach := range moments {
		s := newSession(t, 250, 70)
		reach(s)
		for _, match := range pale.FindAllStringSubmatch(s.View(), -1) {
			if found++; strings.Trim(match[1], "█✓=") != "" {
				t.Errorf("%s: %q is hard to read on some background", name, match[0])
			}
		}
	}
	if found == 0 {
		t.Error("no tick was green")
	}
}

func TestNoFindingIsCrowdedOutOfTheGrid(t *testing.T) {
	summary := regexp.MustCompile(`✗ [a-z].*`)
	for _, width := range []int{80, 120, 250} {
		for blockers := range len(manyChecks) + 1 {
			var findings []finding.Finding
			for _, check := range manyChecks[len(manyChecks)-blockers:] {
				findings = append(findings, finding.Finding{Check: check, Severity: finding.Blocker})
			}
			s := newSession(t, width, 24)
			s.startingWith(manyChecks)
			s.emit(nodeStatus(node1, "3.9", true, true), event.Event{Type: event.HostChecked, Host: balancer, Findings: findings})
			cells := summary.ReplaceAllString(s.line("  lb"), "")
			if strings.Count(cells, "✗") != blockers {
				t.Errorf("%d blockers at width %d:\n%s", blockers, width, s.text())
			}
		}
	}
}

func TestMarksStandUnderTheirChecks(t *testing.T) {
	for _, width := range []int{80, 90, 120, 250} {
		s := newSession(t, width, 40)
		s.blocked()
		column := func(line, text string) int {
			before, _, _ := strings.Cut(line, text)
			return widthOf(before)
		}
		if heading, mark := column(s.line(" disk"), "disk"), column(s.line("  東京"), "!"); heading != mark {
			t.Errorf("at width %d the heading is in column %d and its mark in %d:\n%s", width, heading, mark, s.text())
		}
	}
}

// line is the first on the screen that contains the text.
func (s *session) line(text string) string {
	s.Helper()
	for line := range strings.Lines(s.text()) {
		if strings.Contains(line, text) {
			return line
		}
	}
	s.Fatalf("%q is not on the screen:\n%s", text, s.text())
	return ""
}

func TestALongFailureKeepsItsFirstAndLastLines(t *testing.T) {
	s := newSession(t, 80, 24)
	s.failing("yum failed\n" + strings.Repeat("noise\n", 40) + "Error: no space left")
	s.wantShown("yum failed", "Error: no space left", "more lines in the host's details", "r retry")
}

func TestAFindingAboutAHostOutsideTheRunIsShown(t *testing.T) {
	s := newSession(t, 80, 24)
	s.starting()
	s.emit(event.Event{Type: event.PreflightDone, Run: scriptedRun("3.9"), Findings: []finding.Finding{
		{Check: "node", Severity: finding.Blocker, Host: "node9", Summary: "is not Ready"},
	}})
	s.wantShown("› (cluster)", "node9: is not Ready")
}

func TestPlanFoldsOnlyNeighboursWithTheSameSteps(t *testing.T) {
	var got [][]string
	for _, g := range fold(scriptedPlan(workers).Phases[1].Jobs) {
		got = append(got, g.hosts)
	}
	if diff := cmp.Diff([][]string{{infra, node1}, {node2}, {tokyo}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestProgressCountsAStepOnce(t *testing.T) {
	s := newSession(t, 80, 24)
	s.proposingDrain()
	s.wantShown("16/49 steps")
	s.runSteps(node1, "cordon")
	s.wantShown("16/49 steps")
}

func TestStepsAreCountedWhereTheirSymbolsDoNotFit(t *testing.T) {
	s := newSession(t, 70, 24)
	s.waiting()
	if row := s.line("› node1"); !strings.Contains(row, "7/12") || !strings.Contains(row, "config-wait 1m15s") {
		t.Errorf("%q", row)
	}
}

func TestARepeatedPhaseNameMovesOn(t *testing.T) {
	s := newSession(t, 80, 24)
	plan := scriptedPlan(workers)
	plan.Phases = append(plan.Phases, plan.Phases...)
	s.starting()
	s.emit(event.Event{Type: event.Planned, Plan: plan})
	for _, name := range []string{"prepare", "workers", "prepare"} {
		s.emit(event.Event{Type: event.PhaseStarted, Message: name})
	}
	s.wantShown("3/4 prepare")
}

func TestManyNotesDoNotPushTheCurrentStepOutOfSight(t *testing.T) {
	s := newSession(t, 80, 24)
	s.draining()
	for range 50 {
		s.emit(event.Event{Type: event.Note, Host: node1, Step: "drain", Message: "evicted a pod"})
	}
	s.runSteps(node1, "drain")
	s.wantShown("· stop ")
}
