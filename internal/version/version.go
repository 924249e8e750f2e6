// Package version compares release numbers part by part, so that 3.10 comes after 3.9.
package version

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Version is a release number of two to five parts. The zero value means unknown.
type Version struct {
	parts [5]int
	count int
}

// A package's epoch and release, and a build's metadata, are not part of the version.
var syntax = regexp.MustCompile(`^(?:\d+:)?v?(\d{1,6}(?:\.\d{1,6}){1,4})(?:[-+~].*)?$`)

// Parse reads forms such as 3.10, v1.33.4, 1.33.4-1.1 and v1.9.1+a0ce1bc657.
func Parse(text string) (Version, error) {
	match := syntax.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a version such as 3.10 or 1.33.4", text)
	}
	var v Version
	for part := range strings.SplitSeq(match[1], ".") {
		v.parts[v.count], _ = strconv.Atoi(part) // the pattern admits only short numbers
		v.count++
	}
	return v, nil
}

// Of is Parse for text that may hold no version, which gives the zero value.
func Of(text string) Version {
	v, _ := Parse(text)
	return v
}

// New returns the minor release major.minor.
func New(major, minor int) Version { return Version{parts: [5]int{major, minor}, count: 2} }

// IsZero reports whether the version is unknown.
func (v Version) IsZero() bool { return v.count == 0 }

// IsExact reports whether the version names a patch release.
func (v Version) IsExact() bool { return v.count > 2 }

// Major returns the first part.
func (v Version) Major() int { return v.parts[0] }

// MinorNumber returns the second part.
func (v Version) MinorNumber() int { return v.parts[1] }

// Minor returns the minor release that v belongs to.
func (v Version) Minor() Version {
	if v.IsZero() {
		return v
	}
	return New(v.parts[0], v.parts[1])
}

// NextMinor returns the minor release after v's.
func (v Version) NextMinor() Version { return New(v.parts[0], v.parts[1]+1) }

// Compare orders versions. Missing parts count as zero.
func (v Version) Compare(other Version) int { return slices.Compare(v.parts[:], other.parts[:]) }

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool { return v.Compare(other) < 0 }

// Covers reports whether other is v or one of its patch releases: 3.10 covers 3.10.45.
func (v Version) Covers(other Version) bool {
	return !v.IsZero() && other.count >= v.count && slices.Equal(v.parts[:v.count], other.parts[:v.count])
}

// Agrees reports whether the two are equal as far as both go.
func (v Version) Agrees(other Version) bool { return v.Covers(other) || other.Covers(v) }

func (v Version) String() string {
	texts := make([]string, v.count)
	for i := range texts {
		texts[i] = strconv.Itoa(v.parts[i])
	}
	return strings.Join(texts, ".")
}

// Older returns the older of two versions, passing over one that is unknown.
func Older(a, b Version) Version {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
