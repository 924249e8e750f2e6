package tui

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"

	"nodelift/internal/event"
)

// footerHeight goes by the terminal alone, so that the screen stays still as keys come and go.
func (m *model) footerHeight() int {
	if m.width < sideBySideWidth && m.height >= defaultHeight {
		return 2
	}
	return 1
}

// footer shows the keys that apply now, or the question that an armed key asks.
func (m *model) footer() []string {
	width := m.width - margin
	var lines []string
	if m.armed != nil {
		answers, _ := advertise([]key.Binding{confirmKey, cancelKey}, width)
		lines = hang("", m.armed.confirm(m), inverse, width-widthOf(gap+answers))
		lines[len(lines)-1] += gap + answers
	} else {
		lines = append(hang(markWarning.String()+" ", m.notice, plain, width), m.keyLines(width)...)
	}
	return indented(append(block(nil, m.footerHeight()-len(lines)), lines...))
}

func (m *model) keyLines(width int) (lines []string) {
	byPlace := map[place][]key.Binding{}
	for i := range m.bindings {
		if b := &m.bindings[i]; m.applies(b) {
			where := b.footer
			if m.asks(event.AskSecret) { // so few keys are left that each is worth showing
				where = footerLeft
			}
			byPlace[where] = append(byPlace[where], b.Binding)
		}
	}
	right, _ := advertise(byPlace[footerRight], width)
	room, rest := width-widthOf(gap+right), byPlace[footerLeft]
	if m.filter.typing {
		answers, _ := advertise(rest, width)
		return []string{spread("Search "+m.filter.search.View(), answers, width)}
	}
	line, more := advertise(rest, room)
	if len(more) > 0 && m.footerHeight() > 1 {
		line, rest = advertise(rest, width)
		lines = append(lines, line)
		line, _ = advertise(rest, room)
	}
	return append(lines, spread(line, right, width))
}

// advertise lists as many of the keys as fit, and returns the others.
func advertise(bindings []key.Binding, width int) (line string, rest []key.Binding) {
	for rest = bindings; len(rest) > 0; rest = rest[1:] {
		longer := line + gap + strong.Render(rest[0].Help().Key) + " " + rest[0].Help().Desc
		if widthOf(longer) > width+len(gap) {
			break
		}
		line = longer
	}
	return strings.TrimPrefix(line, gap), rest
}
