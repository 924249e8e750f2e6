package plain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// writeRecap writes the end of a run: a line for each host, where things stand, and how to continue.
func writeRecap(w io.Writer, finished event.Event) {
	fmt.Fprintln(w)
	if hosts := finished.Outcome.Hosts; len(hosts) > 0 {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "HOST\tRESULT\tVERSION\tTOOK")
		for _, h := range hosts {
			took := "-"
			if h.Took > 0 {
				took = words.Duration(h.Took)
			}
			fmt.Fprintln(table, strings.TrimSpace(strings.Join([]string{h.Host, string(h.State), cmp.Or(h.Version, "-"), took, h.Detail}, "\t")))
		}
		_ = table.Flush()
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, closing(finished))
	if journal := finished.Outcome.Journal; journal != "" {
		fmt.Fprintln(w, "Journal:", journal)
	}
}

func closing(finished event.Event) string {
	return strings.TrimSpace(finished.Message + "\n" + finished.Outcome.Next)
}

// Closing writes only what should outlast a full-screen UI: any blockers, and the recap.
func Closing() Renderer {
	var blockers []finding.Finding
	return func(w io.Writer, e event.Event) {
		switch e.Type {
		case event.PreflightDone:
			blockers = slices.DeleteFunc(slices.Clone(e.Findings), func(f finding.Finding) bool { return f.Severity != finding.Blocker })
		case event.PhaseStarted: // they did not stand in its way
			blockers = nil
		case event.RunFinished:
			writeFindings(w, blockers)
			writeRecap(w, e)
		}
	}
}
