// Package hostrange expands an inventory's host entries, such as
// node[01:20].example.com:2222, into names and a port.
package hostrange

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const (
	// MaxHosts bounds what one entry may expand to.
	MaxHosts = 100_000
	// MaxLength bounds an entry's length in bytes.
	MaxLength = 1024

	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var errTooMany = fmt.Errorf("the range stands for more than %d hosts", MaxHosts)

// An unbracketed IPv6 address has colons outside ranges, so it never matches.
var withPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\[((?:[^\[\]]|\[[^\]]*\])+)\]|((?:[-.\w[:^ascii:]]|\[[^\]]*\])+)):([0-9]+)$`)
})

// SplitPort separates "host:port" or "[host]:port". Without a port it returns entry and "".
func SplitPort(entry string) (host, port string) {
	if strings.Contains(entry, ":") {
		if m := withPort().FindStringSubmatch(entry); m != nil {
			return m[1] + m[2], m[3]
		}
	}
	return entry, ""
}

// Expand returns the names that entry stands for, in order.
func Expand(entry string) ([]string, error) {
	if len(entry) > MaxLength {
		return nil, fmt.Errorf("the host name is longer than %d bytes", MaxLength)
	}
	names := []string{""}
	for {
		head, rest, ranged := strings.Cut(entry, "[")
		bounds, tail, closed := strings.Cut(rest, "]")
		if !ranged {
			return product(names, head, []string{""}), nil
		}
		if !closed {
			return nil, errors.New("a [ is never closed")
		}
		items, err := sequence(bounds)
		if err != nil || len(items) == 0 {
			return nil, err
		}
		if len(names)*len(items) > MaxHosts {
			return nil, errTooMany
		}
		names, entry = product(names, head, items), tail
	}
}

func product(prefixes []string, middle string, suffixes []string) []string {
	names := make([]string, 0, len(prefixes)*len(suffixes))
	for _, prefix := range prefixes {
		for _, suffix := range suffixes {
			names = append(names, prefix+middle+suffix)
		}
	}
	return names
}

func sequence(bounds string) ([]string, error) {
	parts := strings.Split(bounds, ":")
	if len(parts) == 2 {
		parts = append(parts, "1")
	}
	if len(parts) != 3 || parts[1] == "" {
		return nil, errors.New("a host range is [begin:end] or [begin:end:step], and a section header stands alone on its line")
	}
	begin, end := parts[0], parts[1]
	if begin == "" {
		begin = "0"
	}
	step, err := strconv.ParseInt(parts[2], 10, 32)
	if err != nil || step < 1 {
		return nil, errors.New("a range's step must be a positive number")
	}
	first, last := int64(strings.Index(letters, begin)), int64(strings.Index(letters, end))
	if len(begin) == 1 && len(end) == 1 && first >= 0 && last >= 0 {
		if first > last {
			return nil, errors.New("a range of letters must not run backwards")
		}
		return steps(first, last, step, func(i int64) string { return letters[i : i+1] })
	}
	width := 0
	if len(begin) > 1 && begin[0] == '0' {
		if width = len(begin); width != len(end) {
			return nil, errors.New("both ends of a zero-padded range must be equally wide")
		}
	}
	low, errLow := strconv.ParseUint(begin, 10, 62)
	high, errHigh := strconv.ParseUint(end, 10, 62)
	if errLow != nil || errHigh != nil {
		return nil, errors.New("a range's ends must be two numbers or two letters")
	}
	return steps(int64(low), int64(high), step, func(i int64) string { return fmt.Sprintf("%0*d", width, i) })
}

func steps(first, last, step int64, format func(int64) string) ([]string, error) {
	if (last-first)/step >= MaxHosts {
		return nil, errTooMany
	}
	var items []string
	for i := first; i <= last; i += step {
		items = append(items, format(i))
	}
	return items, nil
}
