package plain

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"nodelift/internal/finding"
	"nodelift/internal/words"
)

const mostHosts = 6

// writeFindings writes what is not ok, worst first, and once for the hosts that share it.
func writeFindings(w io.Writer, findings []finding.Finding) {
	var kinds []finding.Finding
	alike := map[finding.Finding][]finding.Finding{}
	for _, f := range finding.WorstFirst(findings) {
		if f.Severity == finding.OK || f.Unchecked {
			continue
		}
		kind := f
		kind.Host, kind.Evidence = "", ""
		if alike[kind] == nil {
			kinds = append(kinds, kind)
		}
		alike[kind] = append(alike[kind], f)
	}
	for _, kind := range kinds {
		writeAlike(w, alike[kind])
	}
}

func writeAlike(w io.Writer, findings []finding.Finding) {
	first := findings[0]
	label := strings.ToUpper(string(first.Severity))
	if first.Waived {
		label = "IGNORED"
	}
	hosts := make([]string, len(findings))
	for i, f := range findings {
		hosts[i] = cmp.Or(f.Host, "cluster")
	}
	fmt.Fprintf(w, "\n%s  %s: %s\n  on: %s\n", label, first.Check, first.Summary, words.List(hosts, mostHosts))

	var evidence []string
	sharing := map[string][]string{}
	for _, f := range findings {
		if sharing[f.Evidence] == nil {
			evidence = append(evidence, f.Evidence)
		}
		sharing[f.Evidence] = append(sharing[f.Evidence], f.Host)
	}
	varies := len(evidence) > 1
	if first.Severity != finding.Blocker { // every blocker's evidence is needed to mend it
		evidence = evidence[:1]
	}
	for _, text := range evidence {
		if varies && text != "" {
			fmt.Fprintf(w, "  seen on %s:\n", words.List(sharing[text], mostHosts))
		}
		writeIndented(w, "    ", text)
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
