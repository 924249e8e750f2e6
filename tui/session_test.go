package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"nodelift/internal/event"
)

// session plays events and keys to a model, on a clock of its own, and records the commands.
type session struct {
	testing.TB
	*model
	clock     time.Time
	questions int
	sent      []string
	quit      bool
	size      [2]int
}

func newSession(t testing.TB, width, height int) *session {
	s := &session{TB: t, size: [2]int{width, height}, clock: time.Date(2026, 3, 14, 2, 30, 0, 0, time.UTC)}
	s.model = newModel(nil, s)
	s.resize(width, height)
	return s
}

func (s *session) Answer(question int, answer event.Answer) {
	s.sent = append(s.sent, strings.Join(strings.Fields(fmt.Sprintln(question, answer.Choice, answer.Secret, answer.Check, answer.Target, strings.Join(answer.LeftOut, ","))), " "))
}
func (s *session) Pause() { s.sent = append(s.sent, "pause") }
func (s *session) Stop()  { s.sent = append(s.sent, "stop") }

func (s *session) send(msg tea.Msg) {
	if _, cmd := s.Update(msg); s.leaving {
		_, s.quit = cmd().(tea.QuitMsg)
	}
}

func (s *session) resize(width, height int) { s.send(tea.WindowSizeMsg{Width: width, Height: height}) }

func (s *session) pass(d time.Duration) {
	s.clock = s.clock.Add(d)
	s.send(clockMsg(s.clock))
}

func (s *session) emit(events ...event.Event) {
	for i := range events {
		events[i].Time = s.clock
	}
	s.send(eventsMsg(events))
}

func (s *session) ask(kind event.QuestionKind, host, stepID, message string) {
	s.questions++
	question := &event.Question{ID: s.questions, Kind: kind}
	if stepID != "" {
		step := scriptedStep(stepID, host)
		question.Step = &step
	}
	s.emit(event.Event{Type: event.Asked, Host: host, Step: stepID, Message: message, Question: question})
}

// offer asks for consent, or says what blocks, with ways to change the run.
func (s *session) offer(kind event.QuestionKind, message string, options event.Options) {
	s.questions++
	s.emit(event.Event{Type: event.Asked, Message: message, Question: &event.Question{ID: s.questions, Kind: kind, Options: options}})
}

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "shift+tab": tea.KeyShiftTab, "ctrl+c": tea.KeyCtrlC,
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd, "backspace": tea.KeyBackspace,
}

func (s *session) keys(names ...string) {
	for _, name := range names {
		if named, ok := namedKeys[name]; ok {
			s.send(tea.KeyMsg{Type: named})
		} else {
			s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)})
		}
	}
}

// text is the screen as a terminal without colour shows it.
func (s *session) text() string {
	var text strings.Builder
	for line := range strings.SplitSeq(ansi.Strip(s.View()), "\n") {
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

func (s *session) wantShown(texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(s.text(), text) {
			s.Errorf("%q is not on the screen:\n%s", text, s.text())
		}
	}
}

func (s *session) wantHidden(text string) {
	s.Helper()
	if strings.Contains(s.text(), text) {
		s.Errorf("%q is on the screen:\n%s", text, s.text())
	}
}

// wantSent checks the commands since the last call.
func (s *session) wantSent(commands ...string) {
	s.Helper()
	if diff := cmp.Diff(commands, s.sent); diff != "" {
		s.Errorf("commands (-want +got):\n%s", diff)
	}
	s.sent = nil
}
