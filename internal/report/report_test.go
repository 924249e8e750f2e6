package report

import (
	"io"
	"strings"
	"testing"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// twoHops is a run whose first plan succeeds at a retry and whose second fails. All text from hosts ends in the suffix.
func twoHops(suffix string) []event.Event {
	host := "node1" + suffix
	run := func(from, to string) *event.Run {
		return &event.Run{ID: "r1", Operation: "upgrade", Cluster: "cp1" + suffix, From: from, To: to, Hosts: []event.Host{{Name: host, Role: "worker"}}}
	}
	node := func(version string, cordoned bool) event.Event {
		return event.Event{Type: event.NodeStatus, Host: host, Node: &event.Node{Version: version + suffix, Ready: true, Cordoned: cordoned}}
	}
	step := func(kind event.Type, id, message string) event.Event {
		return event.Event{Type: kind, Host: host, Step: id, Message: message + suffix}
	}
	checked := func(from, to string, f finding.Finding) event.Event {
		f.Host, f.Summary, f.Evidence, f.Remedy = host, f.Summary+suffix, "seen"+suffix, "mend"+suffix
		return event.Event{Type: event.PreflightDone, Run: run(from, to), Findings: []finding.Finding{f}}
	}
	planned := event.Event{Type: event.Planned, Plan: &event.Plan{Phases: []event.Phase{{Name: "Workers", Jobs: []event.Job{{Host: host, Steps: []event.Step{
		{ID: "swap-off", What: "Switch swap off" + suffix, Diff: "-swap\n+#swap" + suffix},
		{ID: "config", What: "Edit", Diff: "+never written"},
	}}}}}}}
	phase := event.Event{Type: event.PhaseStarted, Message: "Workers"}
	events := []event.Event{
		{Type: event.RunStarted, Run: run("", "1.34")},
		node("1.32", false),
		checked("1.32", "1.33", finding.Finding{Check: "ssh", Severity: finding.Blocker, Summary: "mended before the start"}),
		checked("1.32", "1.33", finding.Finding{Check: "disk", Severity: finding.Warning, Waived: true, Summary: "disk is full"}),
		planned, phase,
		node("1.32", true),
		step(event.StepStarted, "swap-off", ""), step(event.StepFailed, "swap-off", "swap is busy"),
		step(event.StepStarted, "swap-off", ""),
		{Type: event.BackedUp, Host: host, Backup: &event.Backup{File: "/etc/fstab", Copy: "/backups/etc/fstab" + suffix}},
		{Type: event.CommandRan, Host: host, Step: "swap-off", Command: &event.Command{Script: "swapoff -a", Output: "private output"}},
		step(event.Note, "swap-off", "a note"), step(event.StepDone, "swap-off", ""), step(event.StepSkipped, "config", ""),
		node("1.33", false),
		checked("1.33", "1.34", finding.Finding{Check: "clock", Severity: finding.Warning, Summary: "clock is off"}),
		planned, phase,
		node("1.33", true),
		{Type: event.RunFinished, Message: "Stopped" + suffix, Outcome: &event.Outcome{Result: event.Stopped, Next: "Run it again" + suffix}},
	}
	for i := range events {
		events[i].Time = time.Date(2026, 3, 14, 2, i, 0, 0, time.UTC)
	}
	return events
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestBothFormatsHoldTheRecord(t *testing.T) {
	r := Of(twoHops(""))
	for _, text := range []string{written(t, r.WriteMarkdown), written(t, r.WriteHTML)} {
		for _, want := range []string{
			"Upgrade of cp1 from 1.32 to 1.34", "Upgrade from 1.32 to 1.33", "Upgrade from 1.33 to 1.34", "Run it again",
			"1.32, Ready", "1.33, Ready, cordoned", "10m0s, and still out",
			"waived", "disk is full", "clock is off", "swap is busy", "#swap", "/backups/etc/fstab", "a note",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is not in:\n%s", want, text)
			}
		}
		for _, unwanted := range []string{"mended before the start", "never written", "private output", "ZgotmplZ"} {
			if strings.Contains(text, unwanted) {
				t.Errorf("%q is in:\n%s", unwanted, text)
			}
		}
	}
}

func TestARunCutOffAnywhereHasAReport(t *testing.T) {
	events := twoHops("")
	for end := 1; end < len(events); end++ {
		r := Of(events[:end])
		if text := written(t, r.WriteMarkdown) + written(t, r.WriteHTML); strings.Count(text, "running") < 2 || strings.Contains(text, "NaN") {
			t.Errorf("after %d events:\n%s", end, text)
		}
	}
}

func TestTextFromHostsStaysText(t *testing.T) {
	const suffix = "\"><img src=x>|[a](b)\n```\n# heading"
	tame, wild := Of(twoHops("")), Of(twoHops(suffix))
	if got, want := strings.Count(written(t, wild.WriteHTML), "<"), strings.Count(written(t, tame.WriteHTML), "<")+2*2*2; got != want {
		t.Errorf("%d tags, want %d: the same, but for two more lines in each of two diffs", got, want)
	}

	var prose strings.Builder
	fence := ""
	for line := range strings.Lines(written(t, wild.WriteMarkdown)) {
		switch ticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]; {
		case fence == "" && len(ticks) >= 3:
			fence = ticks
		case fence == "":
			prose.WriteString(line)
		case len(ticks) >= len(fence):
			fence = ""
		}
	}
	if rest := strings.ReplaceAll(prose.String(), "\"\\>\\<img src=x\\>\\|\\[a\\](b) \\`\\`\\` \\# heading", ""); strings.Contains(rest, "img") || strings.Contains(rest, "heading") {
		t.Errorf("not escaped, or outside its fence:\n%s", rest)
	}
}

func TestMarkdownText(t *testing.T) {
	for text, want := range map[string]string{
		"node-1.example.com: 3 pods":  "node-1.example.com: 3 pods",
		"*a* _b_ ~c~ $d$ &amp; \\":    `\*a\* \_b\_ \~c\~ \$d\$ \&amp; \\`,
		"http://a.test WWW.b.test @c": `http:\//a.test WWW\.b.test \@c`,
		"a:<b> :smile:":               `a:\<b\> \:smile:`,
	} {
		if got := markdownText(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestLanesFollowTheRolloutAndNotAnEarlierBlip(t *testing.T) {
	node := func(host string, ready, cordoned bool) event.Event {
		return event.Event{Type: event.NodeStatus, Host: host, Node: &event.Node{Ready: ready, Cordoned: cordoned}}
	}
	events := []event.Event{
		{Type: event.RunStarted, Run: &event.Run{Hosts: []event.Host{{Name: "second"}, {Name: "first"}}}},
		{Type: event.PhaseStarted},
		node("second", false, false), node("second", true, false),
		node("first", true, true), node("first", true, false),
		node("second", true, true), node("second", true, false),
	}
	for i := range events {
		events[i].Time = time.Date(2026, 3, 14, 2, i, 0, 0, time.UTC)
	}
	if lanes := Of(events).Lanes(); len(lanes) != 2 || lanes[0].Name != "first" {
		t.Errorf("the lanes are %+v", lanes)
	}
}
