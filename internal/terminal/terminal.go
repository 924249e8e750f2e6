// Package terminal decides whether the program may take over the terminal.
package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// Interactive reports whether an operator is at the terminal. It neither reads nor configures
// the terminal, as either would stop a background job.
func Interactive() bool {
	return os.Getenv("TERM") != "dumb" && os.Getenv("CI") == "" && inForeground(unix.Stdin) && inForeground(unix.Stdout)
}

// inForeground is false too for anything but our controlling terminal: the request fails there.
func inForeground(fd int) bool {
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
