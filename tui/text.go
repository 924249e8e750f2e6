package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"nodelift/internal/words"
)

const (
	ellipsis = "…"
	gap      = "  "
	// maxProse keeps lines of text short enough to read on a wide terminal.
	maxProse       = 120
	fieldNameWidth = 10
)

var widthOf = ansi.StringWidth

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// clip makes text one line of at most width cells.
func clip(text string, width int) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\t", " ")
	return ansi.Truncate(text, max(width, 0), ellipsis)
}

// fit makes text one line of exactly width cells.
func fit(text string, width int) string {
	text = clip(text, width)
	return text + spaces(width-widthOf(text))
}

// clipMiddle shortens a name, which may differ from its neighbours at either end.
func clipMiddle(name string, width int) string {
	excess := widthOf(name) - width
	if excess <= 0 {
		return name
	}
	head := ansi.Truncate(name, (width-1)/2, "") + ellipsis
	tail := ansi.TruncateLeft(name, excess+widthOf(head), "")
	if widthOf(head+tail) > width { // the cut fell inside a wide character
		tail = ansi.TruncateLeft(name, excess+widthOf(head)+1, "")
	}
	return head + tail
}

// spread puts right at the end of the line. Left gives way if both do not fit.
func spread(left, right string, width int) string {
	return fit(left, width-widthOf(right)-1) + " " + right
}

// hang wraps text beside a label, and gives nothing for empty text.
func hang(label, text string, style lipgloss.Style, width int) []string {
	if text == "" {
		return nil
	}
	indent := spaces(widthOf(label))
	lines := words.Wrap(text, clamp(width-len(indent), 2, maxProse))
	for i, line := range lines {
		lines[i] = label + style.Render(line)
		label = indent
	}
	return lines
}

func paragraph(text string, width int) []string { return hang("", text, plain, width) }

// field is text under a name, such as "Why". The names of neighbouring fields line up.
func field(indent int, name, text string, width int) []string {
	return hang(spaces(indent)+faint.Render(fit(name, fieldNameWidth)), text, plain, width)
}

// verbatim keeps every character of each line, after a prompt, breaking it wherever it reaches the edge.
func verbatim(text, prompt string, style lipgloss.Style, indent, width int) (lines []string) {
	bar := spaces(indent) + faint.Render("│ ")
	continued := bar + faint.Render("↳") // so that the rest of a line cannot pass for a line of its own
	room := width - widthOf(continued)
	for line := range strings.Lines(strings.ReplaceAll(text, "\t", "    ")) {
		if line = prompt + strings.TrimSuffix(line, "\n"); len(line) > room {
			line = ansi.Hardwrap(line, room, true)
		}
		lead := bar
		for part := range strings.SplitSeq(line, "\n") {
			lines, lead = append(lines, lead+style.Render(part)), continued
		}
	}
	return lines
}

// lastLines returns the end of a text, without looking at the rest.
func lastLines(text string, n int) string {
	start := len(strings.TrimSuffix(text, "\n"))
	for ; n > 0 && start >= 0; n-- {
		start = strings.LastIndexByte(text[:start], '\n')
	}
	return text[start+1:]
}

// rule is a horizontal line with a title near its start and a hint near its end.
func rule(title, hint string, width int) string {
	if hint != "" {
		hint = " " + hint + " "
	}
	if title != "" {
		title = " " + clip(title, width-widthOf(hint)-5) + " "
	}
	line := strings.Repeat("─", max(width-widthOf(title+hint)-3, 0))
	return faint.Render("──") + title + faint.Render(line) + hint + faint.Render("─")
}

func duration(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
}

func clamp(n, low, high int) int { return max(low, min(n, high)) }

func last(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return texts[len(texts)-1]
}

// block makes lines exactly height long.
func block(lines []string, height int) []string {
	sized := make([]string, max(height, 0))
	copy(sized, lines)
	return sized
}
