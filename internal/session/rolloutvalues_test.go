package session

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestDeadlines(t *testing.T) {
	now := time.Date(2030, 3, 31, 22, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"23:30":                "2030-03-31 23:30:00 +0100",
		"5:30":                 "2030-04-01 05:30:00 +0100",
		"90m":                  "2030-03-31 23:30:00 +0100",
		"2030-04-02 05:30":     "2030-04-02 05:30:00 +0100",
		"2030-04-01T05:30:00Z": "2030-04-01 05:30:00 +0000",
		"21:55":                "not within the next 12 hours",
		"2030-03-31 21:55":     "has passed",
		"-5m":                  "is not a time",
		"25:00":                "is not a time",
		"":                     "is not a time",
	} {
		if got := fmt.Sprint(parseDeadline(text, now)); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
