package sshconfig

import (
	"path"
	"strings"
)

// onlyWildcards leaves path.Match with * and ?. Brackets are literal, as in "[host]:2222", and a slash is nothing special.
var onlyWildcards = strings.NewReplacer(`\`, `\\`, `[`, `\[`, "/", "\x00")

// Match applies OpenSSH's pattern lists: one pattern must match, and no negated one.
func Match(name string, patterns []string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		found := pattern == name
		if strings.ContainsAny(pattern, "*?") { // few lines of a known_hosts have one, and each host is tried against all
			found, _ = path.Match(onlyWildcards.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")) // what could be malformed is escaped
		}
		if found {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
