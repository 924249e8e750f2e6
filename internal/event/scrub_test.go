package event

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"nodelift/internal/finding"
)

func TestSecretsAreMaskedAtAnyDepthAndIdentifiersStay(t *testing.T) {
	log := NewLog(NewScrubber([]string{"drain", "drain-me-not", ""}))
	findings := []finding.Finding{{Check: "drain", Evidence: "password drain-me-not"}}
	log.Emit(Event{Step: "drain", Findings: findings, Plan: &Plan{Phases: []Phase{{Jobs: []Job{{Steps: []Step{{ID: "drain", Diff: "+dr\x1b[0main"}}}}}}}})
	got := log.Since(0)[0]
	if step := got.Plan.Phases[0].Jobs[0].Steps[0]; got.Step != "drain" || step.ID != "drain" || step.Diff != "+"+mask || got.Findings[0].Evidence != "password "+mask {
		t.Errorf("%+v %+v", got, step)
	}
	if findings[0].Evidence != "password drain-me-not" {
		t.Error("the emitter's own value was changed")
	}
}

func TestAnyTextReachesTheTerminalWithoutItsControlCodes(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b", "[2J", "]0;", "\a", "\x9b", "\u009b", "\r", "\b", "\x00", "\u202e", "\xc2", "\n"}))
	for seed := range 2000 {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Example(seed), "")
		log := NewLog(NewScrubber(nil))
		log.Emit(Event{Host: text, Message: text, Findings: []finding.Finding{{Evidence: text}}})
		got := log.Since(0)[0]
		shown := got.Host + got.Message + got.Findings[0].Evidence
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return r == '\u202e' || (unicode.IsControl(r) && r != '\n' && r != '\t') }) {
			t.Fatalf("%q is shown as %q", text, shown)
		}
	}
}

func TestAKeyIsMaskedWhereOnlySomeOfItsLinesAreShown(t *testing.T) {
	scrubber := NewScrubber([]string{"kind: Secret\r\nkey: |\r\n  MIIEvQIBADANBgkqhkiG9w0B\r\n  AQEFAASCBKcwggSjAgEAAoIB\r\n"})
	if got := scrubber.Text("AQEFAASCBKcwggSjAgEAAoIB\nkind: Secret"); got != mask+"\nkind: Secret" {
		t.Errorf("%q", got)
	}
}
