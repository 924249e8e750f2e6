package main

import (
	"os"
	"runtime/debug"

	"nodelift/internal/session"
)

// spareMemory trades CPU for memory on a large cluster, where Go would let garbage double the process.
// A run that also keeps plans and their events has less room to spare.
func spareMemory(hosts int, mode session.Mode) {
	switch {
	case hosts < 500 || os.Getenv("GOGC") != "":
	case mode == session.Check:
		debug.SetGCPercent(40)
	default:
		debug.SetGCPercent(15)
	}
}
