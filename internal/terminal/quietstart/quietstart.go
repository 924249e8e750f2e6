// Package quietstart keeps bubbletea from querying the terminal while the program starts.
//
// bubbletea asks for the background colour from an init function, and waits five seconds on a
// terminal that never answers. It does not ask a dumb one, so TERM is "dumb" until Restore.
//
// Go initialises the first package, by import path, whose imports are ready. This one imports
// syscall alone and sorts before time, which bubbletea needs. Both must stay true.
package quietstart

import "syscall"

const variable = "TERM"

var original, wasSet = syscall.Getenv(variable)

func init() {
	_ = syscall.Setenv(variable, "dumb") // fails only for a malformed name or value
}

// Restore puts TERM back. Call it first thing in main.
func Restore() {
	if wasSet {
		_ = syscall.Setenv(variable, original)
	} else {
		_ = syscall.Unsetenv(variable)
	}
}
