package plain

import (
	"fmt"
	"io"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

// quietWait is how long a step waits, and stays silent after a line, before it says what is missing.
const quietWait = 2 * time.Second

type lines struct {
	timestamps bool
	hostWidth  int
	nodes      map[string]*event.Node
	lastSpoke  map[string]time.Time
	working    bool
	estimate   event.Estimate
}

// Lines writes a run for people, as it happens.
func Lines(timestamps bool) Renderer {
	l := &lines{timestamps: timestamps, nodes: map[string]*event.Node{}, lastSpoke: map[string]time.Time{}}
	return l.render
}

func (l *lines) render(w io.Writer, e event.Event) {
	l.estimate.Add(e)
	switch e.Type {
	case event.RunStarted:
		for _, h := range e.Run.Hosts {
			l.hostWidth = max(l.hostWidth, len(h.Name))
		}
		l.say(w, e, fmt.Sprintf("%s cluster %s", e.Run.Platform, e.Run.Cluster))
	case event.NodeStatus:
		if l.nodes[e.Host] = e.Node; l.working {
			l.say(w, e, "is now "+e.Message)
		}
	case event.HostChecked:
		if node := l.nodes[e.Host]; e.Message != "" && node != nil {
			l.say(w, e, fmt.Sprintf("%-20s  %s", node, e.Message))
		} else if e.Message != "" {
			l.say(w, e, fmt.Sprintf("%-20s  %s", "-", e.Message))
		}
	case event.PreflightDone:
		l.say(w, e, "preflight"+versions(e.Run)+": "+e.Message)
		writeFindings(w, e.Findings)
	case event.Planned:
		writePlan(w, e.Plan)
	case event.PhaseStarted:
		l.working = true
		l.say(w, e, "== "+e.Message)
	case event.StepWaiting:
		if e.Time.Sub(l.lastSpoke[e.Host]) >= quietWait {
			l.say(w, e, waiting(e))
		}
	case event.Asked:
		if kind := e.Question.Kind; kind != event.AskSecret && kind != event.AskHostKey {
			l.say(w, e, "waiting for its operator, in the terminal UI")
		}
	case event.HostDone:
		if left, known := l.estimate.Left(e.Time); known {
			l.say(w, e, "done; "+words.Roughly(left)+" left of this plan")
		}
	case event.StepFailed:
		l.say(w, e, "FAILED: "+e.Message)
	case event.PreflightStarted, event.StepStarted, event.StepDone, event.StepSkipped, event.Note, event.Stopping:
		l.say(w, e, e.Message)
	case event.RunFinished:
		writeRecap(w, e)
	}
}

func (l *lines) say(w io.Writer, e event.Event, text string) {
	l.lastSpoke[e.Host] = e.Time
	prefix := ""
	if l.timestamps {
		prefix = e.Time.Format(time.DateTime) + "  "
	}
	if e.Host != "" {
		prefix += fmt.Sprintf("%-*s  ", l.hostWidth, e.Host)
	}
	if e.Step != "" {
		prefix += fmt.Sprintf("%-16s  ", e.Step)
	}
	fmt.Fprintln(w, words.Indent(prefix, text))
}

func versions(run *event.Run) string {
	if run.From == "" || run.To == "" || strings.HasPrefix(run.To, run.From) {
		return ""
	}
	return " for " + run.From + " to " + run.To
}

func waiting(e event.Event) string {
	if e.Wait == nil {
		return e.Message
	}
	return fmt.Sprintf("waiting for %s (%s of at most %s): %s", e.Wait.For,
		e.Time.Sub(e.Wait.Since).Round(time.Second), e.Wait.Deadline.Sub(e.Wait.Since).Round(time.Second), e.Message)
}
