package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

const (
	// anyHost stands for each host's own name in steps that several share.
	anyHost = "<host>"
	// maxNamed keeps a large group's names from burying its steps.
	maxNamed = 30
)

// group is a run of neighbouring hosts with the same steps. Folding no others keeps the order true.
type group struct {
	hosts []string
	steps []event.Step
}

func fold(jobs []event.Job) []group {
	var groups []group
	var previous []event.Step
	for _, job := range jobs {
		general := generalise(job)
		if len(groups) > 0 && slices.Equal(general, previous) {
			g := &groups[len(groups)-1]
			g.hosts, g.steps = append(g.hosts, job.Host), general
		} else {
			groups = append(groups, group{hosts: []string{job.Host}, steps: job.Steps})
		}
		previous = general
	}
	return groups
}

func generalise(job event.Job) []event.Step {
	steps := slices.Clone(job.Steps)
	for i := range steps {
		for _, text := range []*string{&steps[i].What, &steps[i].Why, &steps[i].Diff} {
			*text = strings.ReplaceAll(*text, job.Host, anyHost)
		}
	}
	return steps
}

func (g group) title() string {
	if len(g.hosts) == 1 {
		return g.hosts[0]
	}
	return fmt.Sprintf("Each of %d hosts: %s", len(g.hosts), words.List(g.hosts, maxNamed))
}

func (m *model) planPage(width int) []string {
	plan := m.plan
	var lines []string
	if len(plan.Later) > 0 {
		hops := fmt.Sprintf("This plan goes to %s. After it: %s, each with a preflight and a plan of its own.", m.run.To, strings.Join(plan.Later, ", then "))
		lines = hang("• ", hops, strong, width)
	}
	for _, note := range plan.Notes {
		lines = append(lines, hang("• ", note, plain, width)...)
	}
	if len(plan.Phases) > 1 {
		for i, phase := range plan.Phases {
			lines = append(lines, hang(fmt.Sprintf("%2d. ", i+1), summary(phase), plain, width)...)
		}
	}
	for i, phase := range plan.Phases {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		title := fmt.Sprintf("Phase %d of %d: %s", i+1, len(plan.Phases), summary(phase))
		lines = append(lines, hang("", title, inverse, width)...)
		for _, g := range fold(phase.Jobs) {
			lines = append(lines, hang(gap, g.title(), strong, width)...)
			lines = append(lines, stepList(g.steps, width)...)
		}
	}
	if len(plan.Phases) == 0 {
		lines = append(lines, "Nothing is left to do.")
	}
	return lines
}

func summary(phase event.Phase) string {
	return fmt.Sprintf("%s (%s, %s)", phase.Name, words.Count(len(phase.Jobs), "host"), phase.Order)
}

func stepList(steps []event.Step, width int) []string {
	idWidth := 0
	for _, s := range steps {
		idWidth = max(idWidth, widthOf(s.ID))
	}
	var lines []string
	for i, s := range steps {
		label := fmt.Sprintf("%5d %s", i+1, fit(s.ID, idWidth)+gap)
		indent := widthOf(label)
		lines = slices.Concat(lines,
			hang(label, s.What, plain, width),
			hang(spaces(indent)+faint.Render("Why: "), s.Why, faint, width),
			diffLines(s.Diff, 6, width),
		)
	}
	return lines
}

var diffStyles = [...]*lipgloss.Style{words.DiffContext: &plain, words.DiffHeading: &plain, words.DiffAdded: &strong, words.DiffRemoved: &bad}

func diffLines(diff string, indent, width int) (lines []string) {
	for line := range strings.Lines(diff) {
		lines = append(lines, verbatim(line, "", *diffStyles[words.KindOfDiffLine(line)], indent, width)...)
	}
	return lines
}
