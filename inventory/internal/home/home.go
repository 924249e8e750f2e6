// Package home resolves ~ in paths, which no shell has done for a value read from a file.
package home

import (
	"os"
	"strings"
)

// Expand replaces a leading ~ with the user's home directory.
func Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if dir, err := os.UserHomeDir(); err == nil {
			return dir + path[1:]
		}
	}
	return path
}
