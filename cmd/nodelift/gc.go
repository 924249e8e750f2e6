package main

import (
	"os"
	"runtime/debug"
)

// spareMemory trades CPU for memory on a large cluster, where Go would let garbage double the process.
func spareMemory(hosts int) {
	if hosts >= 500 && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15)
	}
}
