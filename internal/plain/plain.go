// Package plain is the front end for logs, pipes and CI. It writes lines and never an escape code.
package plain

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// Renderer writes one event, or passes over it.
type Renderer func(w io.Writer, e event.Event)

// Follow renders the log from its start to the end of the run. A reader that has gone away is no reason to stop.
func Follow(log *event.Log, w io.Writer, render Renderer) {
	FollowFrom(context.Background(), log, 0, w, render)
}

// FollowFrom is Follow until ctx ends, writing nothing for the events before a position.
func FollowFrom(ctx context.Context, log *event.Log, position int, w io.Writer, render Renderer) {
	buffer := bufio.NewWriter(w)
	defer buffer.Flush()
	for e, caughtUp := range log.All(ctx) {
		if position--; position >= 0 {
			render(io.Discard, e)
		} else if render(buffer, e); caughtUp {
			_ = buffer.Flush()
		}
	}
}

func writeJSON(w io.Writer, value any, indent string) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
}

// rfc3339Fractions keeps the fraction even when it is zero.
const rfc3339Fractions = "2006-01-02T15:04:05.000000Z07:00"

// JSONLines writes each event as one line, but for commands' output, which is for the private journal only. The reason for an unhappy end also goes to notes.
func JSONLines(notes io.Writer) Renderer {
	return func(w io.Writer, e event.Event) {
		if e.Command != nil {
			return
		}
		writeJSON(w, struct {
			Time string `json:"time"`
			event.Event
		}{e.Time.Format(rfc3339Fractions), e}, "")
		noteFailure(notes, e)
	}
}

// JSONReport writes one object when the run ends: the findings, and the plan if there is one.
func JSONReport(notes io.Writer) Renderer {
	report := struct {
		Run      *event.Run        `json:"run"`
		Findings []finding.Finding `json:"findings"`
		Plan     *event.Plan       `json:"plan,omitempty"`
	}{Findings: []finding.Finding{}}
	return func(w io.Writer, e event.Event) {
		switch e.Type {
		case event.RunStarted, event.PreflightDone:
			report.Run, report.Findings = e.Run, append(report.Findings, e.Findings...)
		case event.Planned:
			report.Plan = e.Plan
		case event.RunFinished:
			writeJSON(w, report, "  ")
			noteFailure(notes, e)
		}
	}
}

func noteFailure(notes io.Writer, e event.Event) {
	if e.Type == event.RunFinished && e.Outcome.Result != event.Succeeded {
		fmt.Fprintln(notes, "nodelift:", closing(e))
	}
}
