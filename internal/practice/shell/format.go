package shell

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// FillIn replaces the tags of a format, and refuses one that has no value. The pattern's group is a tag's name.
func FillIn(format string, tags *regexp.Regexp, values map[string]any) (text string, err error) {
	text = tags.ReplaceAllStringFunc(format, func(tag string) string {
		value, known := values[tags.FindStringSubmatch(tag)[1]]
		if !known {
			err = Refusef("unknown tag %s", tag)
		}
		return fmt.Sprint(value)
	})
	return text, err
}

// directive is a tag of stat or date.
var directive = regexp.MustCompile(`%(.)`)

var digits = regexp.MustCompile(`\d+`)

// CompareVersions orders texts with their runs of digits taken as numbers.
func CompareVersions(a, b string) int {
	pad := func(number string) string { return fmt.Sprintf("%020s", number) }
	return strings.Compare(digits.ReplaceAllStringFunc(a, pad), digits.ReplaceAllStringFunc(b, pad))
}

// Seconds reads a time such as 5, 0.5 or 5s.
func Seconds(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.TrimSuffix(text, "s") + "s")
	if err != nil {
		return 0, fmt.Errorf("invalid time interval '%s'", text)
	}
	return d, nil
}
