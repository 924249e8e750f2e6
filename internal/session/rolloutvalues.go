package session

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Share is a number, or a percentage of one.
type Share struct {
	count   int
	percent bool
}

// Set reads "3" or "20%".
func (s *Share) Set(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	count, err := strconv.Atoi(number)
	if err != nil || count < 0 || (percent && count > 100) {
		return fmt.Errorf("%q is neither a count nor a percentage up to 100%%", text)
	}
	*s = Share{count, percent}
	return nil
}

func (s *Share) String() string {
	switch {
	case s.count == 0:
		return ""
	case s.percent:
		return strconv.Itoa(s.count) + "%"
	}
	return strconv.Itoa(s.count)
}

// Type names the flag's value in help texts.
func (*Share) Type() string { return "N|P%" }

// of rounds down, as Ansible does.
func (s Share) of(whole int) int {
	if s.percent {
		return whole * s.count / 100
	}
	return s.count
}

// Width is a share of the workers from one up, or as many as is safe.
type Width struct {
	share Share
	auto  bool
}

// Set reads "3", "20%" or "auto".
func (w *Width) Set(text string) error {
	*w = Width{auto: strings.TrimSpace(text) == "auto"}
	if !w.auto && (w.share.Set(text) != nil || w.share.count == 0) {
		return fmt.Errorf("%q is neither a count from 1, a percentage up to 100%% nor auto", text)
	}
	return nil
}

func (w *Width) String() string {
	if w.auto {
		return "auto"
	}
	return w.share.String()
}

// Type names the flag's value in help texts.
func (*Width) Type() string { return "N|P%|auto" }

func (w Width) of(workers int) int {
	if w.auto { // pods that request nothing fit anywhere, so the forecast alone would crowd them onto one node
		return max(1, (workers+1)/2)
	}
	return max(1, w.share.of(workers))
}

// Selector picks Nodes by their labels. The zero value stands for none given.
type Selector struct{ labels.Selector }

// Set reads a selector as kubectl does.
func (s *Selector) Set(text string) (err error) {
	if s.Selector, err = labels.Parse(text); err == nil && s.Empty() {
		return errors.New("the selector is empty")
	}
	return err
}

func (s *Selector) String() string {
	if s.Selector == nil {
		return ""
	}
	return s.Selector.String()
}

// Type names the flag's value in help texts.
func (*Selector) Type() string { return "selector" }

// Deadline is a moment to come.
type Deadline struct{ time.Time }

// Set reads a time of day, a date and time, or a duration from now.
func (d *Deadline) Set(text string) (err error) {
	d.Time, err = parseDeadline(strings.TrimSpace(text), time.Now())
	return err
}

func (d *Deadline) String() string {
	if d.IsZero() {
		return ""
	}
	return d.Local().Format(time.DateTime + " MST")
}

// Type names the flag's value in help texts.
func (*Deadline) Type() string { return "time" }

func parseDeadline(text string, now time.Time) (time.Time, error) {
	if span, err := time.ParseDuration(text); err == nil && span > 0 {
		return now.Add(span), nil
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		for day := range 2 {
			// A command repeated just after its window has closed must not get another whole day.
			if at := time.Date(now.Year(), now.Month(), now.Day()+day, clock.Hour(), clock.Minute(), 0, 0, now.Location()); at.After(now) && at.Sub(now) <= 12*time.Hour {
				return at, nil
			}
		}
		return time.Time{}, fmt.Errorf("%s is not within the next 12 hours, so give the date too, as in %q", text, now.Format(time.DateOnly)+" "+clock.Format("15:04"))
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil && at.After(now) {
			return at, nil
		} else if err == nil {
			return time.Time{}, fmt.Errorf("%s has passed", text)
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 05:30, \"%s 05:30\" or 90m", text, now.Format(time.DateOnly))
}
