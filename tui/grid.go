package tui

import "slices"

const (
	// A column is at least a symbol and a space.
	checkPitch    = 2
	maxStairDepth = 4
	otherChecks   = "all others"
)

// grid places a column for each check. Where the names do not fit side by side they are stacked
// like stairs, so that none has to be abbreviated:
//
//	ssh         swap
//	│ node      │ disk
//	│ │ version │ │ packages
type grid struct {
	checks  []string
	heading []string
	columns []int // each check's width
	width   int
}

// newGrid returns the flattest grid that fits. Where none does, the checks that have found nothing
// share a column; and failing that, the columns go without names.
func newGrid(checks []string, notable map[string]bool, room int) grid {
	few := slices.DeleteFunc(slices.Clone(checks), func(check string) bool { return !notable[check] })
	for _, shown := range [][]string{checks, append(few, otherChecks)} {
		for depth := 1; depth <= maxStairDepth; depth++ {
			if g := stairs(shown, depth); g.width <= room {
				return g
			}
		}
	}
	return grid{checks: checks, heading: []string{"CHECKS"}, columns: slices.Repeat([]int{checkPitch}, len(checks)), width: checkPitch * len(checks)}
}

// mark is the host's worst result in a column.
func (g grid) mark(h *host, column string) mark {
	for _, f := range h.findings {
		if f.Check == column || column == otherChecks && !slices.Contains(g.checks, f.Check) {
			return findingMark(f)
		}
	}
	return markNoResult
}

func stairs(checks []string, depth int) grid {
	g := grid{checks: checks, heading: make([]string, depth)}
	for flight := range slices.Chunk(checks, depth) {
		width := 0
		for i, name := range flight {
			width = max(width, i*checkPitch+widthOf(name)+1)
		}
		guides := ""
		for row := range depth {
			text := guides
			if row < len(flight) {
				text += flight[row]
				guides += fit("│", checkPitch)
			}
			g.heading[row] += fit(text, width)
		}
		inner := len(flight) - 1
		g.columns = append(append(g.columns, slices.Repeat([]int{checkPitch}, inner)...), width-inner*checkPitch)
		g.width += width
	}
	return g
}
