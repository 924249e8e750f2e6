package host

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Probes are read-only commands by name.
type Probes map[string]string

// Answer is what one probe printed.
type Answer struct {
	Text string
	OK   bool // it exited 0
}

// Answers are the answers to Probes, by the same names.
type Answers map[string]Answer

// Line returns an answer without the space around it.
func (a Answers) Line(name string) string { return strings.TrimSpace(a[name].Text) }

// Cat is the probe that reads a file.
func Cat(path string) string { return "cat " + Quote(path) }

// Ask runs all the probes in one round trip. Their error output is dropped unless they redirect it.
func (h Host) Ask(ctx context.Context, probes Probes) (Answers, error) {
	// A marker that no file can contain by chance separates the answers.
	marker := rand.Text()
	names := slices.Sorted(maps.Keys(probes))
	var script strings.Builder
	for _, name := range names {
		fmt.Fprintf(&script, "{ %s\n} 2>/dev/null; printf '%s%%s%s' \"$?\"\n", probes[name], marker, marker)
	}
	result, err := h.Run(ctx, script.String())
	if err != nil {
		return nil, err
	}
	parts := strings.Split(string(result.Stdout), marker)
	if len(parts) != 2*len(names)+1 {
		return nil, fmt.Errorf("the host answered %d of %d probes: %w", len(parts)/2, len(names),
			&ExitError{Code: result.ExitCode, Output: LastLines(string(result.Stderr), 5)})
	}
	answers := make(Answers, len(names))
	for i, name := range names {
		answers[name] = Answer{Text: parts[2*i], OK: parts[2*i+1] == "0"}
	}
	return answers, nil
}
