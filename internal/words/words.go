// Package words formats numbers, lists and diffs for people.
package words

import (
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
)

// Count returns "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Bytes returns a size such as "2.0 GiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Duration rounds to tenths of a second below ten seconds, and to seconds above.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Diff returns a unified diff of one file, or "" if it does not change.
func Diff(path, before, after string) string {
	const contextLines = 1
	diff, _ := udiff.ToUnified(path, path, before, udiff.Lines(before, after), contextLines) // its own edits always apply
	return diff
}

// Indent puts the prefix before every line.
func Indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}

// Wrap breaks text into lines at spaces. Hyphens are hidden from the library, which would split
// flags and host names at them.
func Wrap(text string, width int) []string {
	const unbreakable = "\u2011"
	text = strings.ReplaceAll(strings.TrimRight(text, "\n"), "\t", "    ")
	text = ansi.Wrap(strings.ReplaceAll(text, "-", unbreakable), width, "")
	return strings.Split(strings.ReplaceAll(text, unbreakable, "-"), "\n")
}
