package plain

import (
	"fmt"
	"io"
	"strings"

	"nodelift/internal/finding"
	"nodelift/internal/words"
)

const mostHosts = 6

// writeFindings writes what is not ok, worst first, and once for the hosts that share it.
func writeFindings(w io.Writer, findings []finding.Finding) {
	for _, group := range finding.Groups(findings) {
		if group[0].Notable() {
			writeAlike(w, group)
		}
	}
}

func writeAlike(w io.Writer, group finding.Group) {
	first := group[0]
	label := strings.ToUpper(string(first.Severity))
	if first.Waived {
		label = "IGNORED"
	}
	fmt.Fprintf(w, "\n%s  %s: %s\n  on: %s\n", label, first.Check, first.Summary, words.List(group.Hosts(), mostHosts))

	parts := group.ByEvidence()
	varies := len(parts) > 1
	if first.Severity != finding.Blocker { // every blocker's evidence is needed to mend it
		parts = parts[:1]
	}
	for _, part := range parts {
		if varies && part[0].Evidence != "" {
			fmt.Fprintf(w, "  seen on %s:\n", words.List(part.Hosts(), mostHosts))
		}
		writeIndented(w, "    ", part[0].Evidence)
	}
	if first.Remedy != "" {
		fmt.Fprintln(w, "  remedy:", strings.TrimSpace(words.Indent("    ", first.Remedy)))
	}
}

func writeIndented(w io.Writer, prefix, text string) {
	if text != "" {
		fmt.Fprintln(w, words.Indent(prefix, text))
	}
}
