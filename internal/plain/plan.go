package plain

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"nodelift/internal/event"
)

func writePlan(w io.Writer, plan *event.Plan) {
	shownDiffs := map[string]string{}
	for i, phase := range plan.Phases {
		fmt.Fprintf(w, "\nPhase %d: %s (%s)\n", i+1, phase.Name, phase.Order)
		for jobs := phase.Jobs; len(jobs) > 0; {
			var hosts []string
			steps := jobs[0].Steps
			for ; len(jobs) > 0 && slices.Equal(jobs[0].Steps, steps); jobs = jobs[1:] {
				hosts = append(hosts, jobs[0].Host)
			}
			fmt.Fprintf(w, "  %s\n", strings.Join(hosts, ", "))
			writeSteps(w, hosts[0], steps, shownDiffs)
		}
	}
	if len(plan.Later) > 0 {
		fmt.Fprintf(w, "\nAfter this plan: %s, each with a preflight and a plan of its own.\n", strings.Join(plan.Later, ", then "))
	}
	if len(plan.Notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
	if len(plan.Phases) > 0 {
		fmt.Fprintln(w)
	}
}

// writeSteps shows each file's diff once, and refers to it for other hosts.
func writeSteps(w io.Writer, host string, steps []event.Step, shownDiffs map[string]string) {
	const indent = "          "
	for i, step := range steps {
		fmt.Fprintf(w, "    %2d. %-16s  %s\n", i+1, step.ID, step.What)
		for _, diff := range splitFiles(step.Diff) {
			if earlier, shown := shownDiffs[diff]; shown {
				file, _, _ := strings.Cut(strings.TrimPrefix(diff, "--- "), "\n")
				fmt.Fprintf(w, "%s%s changes as on %s\n", indent, file, earlier)
			} else {
				shownDiffs[diff] = host
				writeIndented(w, indent, diff)
			}
		}
	}
}

func splitFiles(diff string) []string {
	var files []string
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "--- /") || len(files) == 0 {
			files = append(files, "")
		}
		files[len(files)-1] += line
	}
	return files
}
