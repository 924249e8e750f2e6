package tui

// helpPage lists the keys that apply on the screen under it, then the others with the reason why not, then the symbols.
func (m *model) helpPage(width int) []string {
	const keyWidth = 11
	var now, later []string
	under := *m
	under.overlay = noOverlay
	for i := range m.bindings {
		b := &m.bindings[i]
		label, about := gap+strong.Render(fit(b.Help().Key, keyWidth)), b.about
		if b.confirm != nil {
			about += ", after " + confirmKey.Help().Key
		}
		if reason := under.refusal(b); reason != "" {
			later = append(later, hang(label, b.about+" ("+reason+")", plain, width)...)
		} else {
			now = append(now, hang(label, about, plain, width)...)
		}
	}
	legend := func(marks ...mark) (lines []string) {
		for _, mark := range marks {
			lines = append(lines, hang(gap+mark.String()+" "+fit(mark.word, keyWidth), mark.meaning, plain, width)...)
		}
		return lines
	}

	var lines []string
	section := func(title string, body []string) {
		lines = append(append(append(lines, strong.Render(title)), body...), "")
	}
	section("Keys of this screen", now)
	section("Checks", legend(markOK, markPlanned, markWarning, markBlocker, markUnchecked, markNoResult))
	section("Steps", legend(markPending, markRunning, markDone, markSkipped, markFailed, markAbandoned))
	section("Keys at other times", later)
	return lines
}
