package tui

import "slices"

const (
	// A column is at least a symbol and a space.
	checkPitch    = 2
	maxStairDepth = 4
)

// grid places a column for each check. Where the names do not fit side by side they are stacked
// like stairs, so that none has to be abbreviated:
//
//	ssh         swap
//	│ node      │ disk
//	│ │ version │ │ packages
type grid struct {
	heading []string
	columns []int // each check's width
	width   int
}

// newGrid returns the flattest grid that fits, or else one without names.
func newGrid(checks []string, room int) grid {
	for depth := 1; depth <= maxStairDepth; depth++ {
		if g := stairs(checks, depth); g.width <= room {
			return g
		}
	}
	return grid{heading: []string{"CHECKS"}, columns: slices.Repeat([]int{checkPitch}, len(checks)), width: checkPitch * len(checks)}
}

func stairs(checks []string, depth int) grid {
	g := grid{heading: make([]string, depth)}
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
