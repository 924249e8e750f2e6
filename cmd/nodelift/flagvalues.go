package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// span is a duration above zero.
type span time.Duration

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return fmt.Errorf("%q is not a duration such as 200ms, 30s or 10m", text)
	}
	*s = span(d)
	return nil
}

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (*span) Type() string { return "duration" }

const textOutput, jsonOutput, junitOutput = "text", "json", "junit"

// oneOf is a flag that takes one of a few words.
type oneOf struct {
	value   *string
	allowed []string
}

func (o oneOf) Set(text string) error {
	if !slices.Contains(o.allowed, text) {
		return fmt.Errorf("%q is neither %s", text, strings.Join(o.allowed, " nor "))
	}
	*o.value = text
	return nil
}

func (o oneOf) String() string { return *o.value }

func (o oneOf) Type() string { return strings.Join(o.allowed, "|") }
