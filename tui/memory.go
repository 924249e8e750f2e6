package tui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"

	"nodelift/internal/finding"
	"nodelift/internal/words"
)

// memoryLines draws a node's memory as bars on one scale. Use grows from the left, towards the thresholds at the right.
func memoryLines(memory *finding.Memory, indent, width int) []string {
	if memory == nil || memory.Capacity <= 0 {
		return nil
	}
	const nameWidth, figureWidth, mostCells = 12, 24, 64
	cells := clamp(width-indent-nameWidth-figureWidth, 8, mostCells)
	bar := func(name string, from, size int64, style lipgloss.Style, figure string) string {
		cellsOf := func(bytes int64) int {
			return clamp(int(float64(cells)*float64(bytes)/float64(memory.Capacity)+0.5), 0, cells)
		}
		filled := cellsOf(size)
		if size > 0 {
			filled = max(filled, 1)
		}
		before := min(cellsOf(from), cells-filled)
		return spaces(indent) + faint.Render(fit(name, nameWidth)+strings.Repeat("·", before)) + style.Render(strings.Repeat("█", filled)) +
			faint.Render(strings.Repeat("·", cells-before-filled)) + " " + figure
	}
	threshold := func(name string, free int64, style lipgloss.Style) string {
		if free == 0 {
			return bar(name, 0, 0, style, "none")
		}
		return bar(name, memory.Capacity, free, style, "under "+words.Bytes(free)+" free")
	}
	lines := []string{
		bar("Reserved", 0, memory.Reserved, plain, words.Bytes(memory.Reserved)),
		bar("Allocatable", memory.Reserved, memory.Allocatable, good, words.Bytes(memory.Allocatable)+" of "+words.Bytes(memory.Capacity)),
		threshold("Evicts soft", memory.Soft, amber),
		threshold("Evicts hard", memory.Hard, bad),
	}
	if memory.Used > 0 {
		lines = append(lines, bar("In use now", 0, memory.Used, active, words.Bytes(memory.Used)))
	}
	return lines
}
