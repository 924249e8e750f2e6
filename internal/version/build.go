package version

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

var buildSegment = regexp.MustCompile(`\d+|[A-Za-z]+`)

// CompareBuilds orders the full names of package or kernel builds, by their runs of digits and of letters.
// As for rpm, a number is newer than a word: 1160.2.1.el7 comes after 1160.el7.
func CompareBuilds(a, b string) int {
	number := func(segment string) int {
		if n, err := strconv.Atoi(segment); err == nil {
			return n
		}
		return -1
	}
	return slices.CompareFunc(buildSegment.FindAllString(a, -1), buildSegment.FindAllString(b, -1), func(a, b string) int {
		return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
	})
}
