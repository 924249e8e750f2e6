package words

import "strings"

// DiffKind is what a line of a unified diff stands for.
type DiffKind int

const (
	DiffContext DiffKind = iota
	DiffHeading
	DiffAdded
	DiffRemoved
)

// KindOfDiffLine tells how to show a line of a unified diff.
func KindOfDiffLine(line string) DiffKind {
	switch {
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "@@"):
		return DiffHeading
	case strings.HasPrefix(line, "+"):
		return DiffAdded
	case strings.HasPrefix(line, "-"):
		return DiffRemoved
	}
	return DiffContext
}
