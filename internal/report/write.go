package report

import (
	_ "embed"
	"fmt"
	html "html/template"
	"io"
	"maps"
	"regexp"
	"strings"
	"text/template"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/timeline"
	"nodelift/internal/words"
)

var (
	//go:embed report.md.tmpl
	markdownTemplate string
	//go:embed report.html.tmpl
	htmlTemplate string
)

// WriteMarkdown writes the report as GitHub-flavoured Markdown.
func (r *Report) WriteMarkdown(w io.Writer) error {
	functions := r.functions(template.FuncMap{"text": markdownText, "fenced": markdownBlock, "picture": r.textPicture})
	return template.Must(template.New("").Funcs(functions).Parse(markdownTemplate)).Execute(w, r)
}

// WriteHTML writes the report as one page, which has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	functions := r.functions(template.FuncMap{"diff": diffLines, "place": r.place, "axis": r.axis})
	return html.Must(html.New("").Funcs(functions).Parse(htmlTemplate)).Execute(w, r)
}

// functions adds those that both formats have to one format's own.
func (r *Report) functions(own template.FuncMap) template.FuncMap {
	maps.Copy(own, template.FuncMap{
		"moment":   func(t time.Time) string { return t.UTC().Format(time.DateTime + " UTC") },
		"clock":    clock,
		"duration": words.Duration,
		"join":     strings.Join,
		"count":    words.Count,
		"node": func(n *event.Node) string {
			if n == nil {
				return "-"
			}
			return n.String()
		},
		"outage": r.outage,
	})
	return own
}

func clock(t time.Time) string { return t.UTC().Format(time.TimeOnly) }

func (r *Report) outage(h *Host) string {
	switch total := words.Duration(h.OutOfService(r.Ended)); {
	case len(h.Outages) == 0:
		return "-"
	case h.StillOut():
		return total + ", and still out"
	default:
		return total
	}
}

// markup is what Markdown, or a ticket system, would make more of than text in the middle of a line.
// A colon may start a link or an emoji.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#$@]|:\\b|:/|(?i:www)\\.")

// markdownText makes text one line that shows as it is written. It must not start a line.
func markdownText(text any) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(fmt.Sprint(text)), " "), func(found string) string {
		return found[:len(found)-1] + `\` + found[len(found)-1:]
	})
}

// markdownBlock fences text with more backticks than it has in a row.
func markdownBlock(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

func (r *Report) textPicture() string {
	const cells = 60
	start, end := clock(r.timeline.Start), clock(r.Ended)
	lines := []string{fmt.Sprintf("%-*s%s", cells-len(end), start, end)}
	for _, h := range r.Lanes() {
		lines = append(lines, r.timeline.Bar(h.Name, r.Ended, cells)+"  "+h.Name)
	}
	return strings.Join(append(lines, "", timeline.Legend), "\n")
}

// box is a span's place on the page's timeline, in percent of its width.
type box struct {
	X, Width string
	Took     time.Duration
}

func (r *Report) place(span timeline.Span) box {
	const leastVisible = 0.15
	until := span.Until(r.Ended)
	from, to := 100*r.timeline.Share(span.From, r.Ended), 100*r.timeline.Share(until, r.Ended)
	return box{fmt.Sprintf("%.2f%%", min(from, 100-leastVisible)), fmt.Sprintf("%.2f%%", max(to-from, leastVisible)), until.Sub(span.From)}
}

// axis returns evenly spaced times of day, from the timeline's start to its end.
func (r *Report) axis() (times []string) {
	const parts = 4
	for i := range time.Duration(parts + 1) {
		times = append(times, clock(r.timeline.Start.Add(r.Ended.Sub(r.timeline.Start)*i/parts)))
	}
	return times
}

type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	classes := map[words.DiffKind]string{words.DiffHeading: "quiet", words.DiffAdded: "added", words.DiffRemoved: "removed"}
	for line := range strings.Lines(diff) {
		lines = append(lines, diffLine{classes[words.KindOfDiffLine(line)], line})
	}
	return lines
}
