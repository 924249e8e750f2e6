package plain

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"nodelift/internal/alike"
	"nodelift/internal/event"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Host    string        `xml:"classname,attr"`
	Check   string        `xml:"name,attr"`
	Failure *junitVerdict `xml:"failure"`
	Error   *junitVerdict `xml:"error"`
	Skipped *junitVerdict `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitVerdict struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes one report when the run ends, with a test case for each check on each host.
// A blocker is a failure, and a check that could not look is skipped.
func JUnit(notes io.Writer) Renderer {
	suite := junitSuite{Name: "nodelift preflight"}
	return func(w io.Writer, e event.Event) {
		switch e.Type {
		case event.PreflightDone:
			for _, findings := range alike.Groups(e.Findings, func(f finding.Finding) [2]string { return [2]string{f.Host, f.Check} }) {
				suite.add(findings)
			}
		case event.RunFinished:
			if len(suite.Cases) == 0 { // an empty report would count as a pass
				suite.Errors, suite.Cases = 1, []junitCase{{Host: "cluster", Check: "preflight", Error: &junitVerdict{Message: closing(e)}}}
			}
			suite.Tests = len(suite.Cases)
			report, _ := xml.MarshalIndent(suite, "", "  ") // plain strings and numbers cannot fail
			fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, report)
			noteFailure(notes, e)
		}
	}
}

func (s *junitSuite) add(findings []finding.Finding) {
	findings = finding.WorstFirst(findings)
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%s: %s\n", f.Severity, f.Summary)
		writeIndented(&text, "  ", f.Evidence)
		if f.Remedy != "" {
			writeIndented(&text, "  ", "remedy: "+f.Remedy)
		}
	}
	worst := findings[0]
	c := junitCase{Host: cmp.Or(worst.Host, "cluster"), Check: worst.Check}
	switch {
	case worst.Severity == finding.Blocker:
		c.Failure = &junitVerdict{Message: worst.Summary, Text: text.String()}
		s.Failures++
	case strings.HasPrefix(worst.Summary, preflight.NotChecked):
		c.Skipped, c.Output = &junitVerdict{Message: worst.Summary}, text.String()
		s.Skipped++
	default:
		c.Output = text.String()
	}
	s.Cases = append(s.Cases, c)
}
