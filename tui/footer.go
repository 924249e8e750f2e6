package tui

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"

	"nodelift/internal/event"
)

// footer shows the keys that apply now, or the question that an armed key asks.
func (m *model) footer() []string {
	width := m.width - margin
	if m.armed != nil {
		answers := gap + advertise([]key.Binding{confirmKey, cancelKey}, width)
		lines := hang("", m.armed.confirm(m), inverse, width-widthOf(answers))
		lines[len(lines)-1] += answers
		return indented(lines)
	}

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
	right := advertise(byPlace[footerRight], width)
	left := advertise(byPlace[footerLeft], width-widthOf(gap+right))
	return indented(append(hang(markWarning.String()+" ", m.notice, plain, width), spread(left, right, width)))
}

// advertise lists as many of the keys as fit.
func advertise(bindings []key.Binding, width int) string {
	var line string
	for _, b := range bindings {
		longer := line + gap + strong.Render(b.Help().Key) + " " + b.Help().Desc
		if widthOf(longer) > width+len(gap) {
			break
		}
		line = longer
	}
	return strings.TrimPrefix(line, gap)
}
