package session

import (
	"fmt"
	"strconv"
	"strings"

	"nodelift/internal/platform"
)

// Rollout is what the operator decided about the order and pace of the workers.
type Rollout struct {
	MaxUnavailable Share
}

func (r Rollout) applyTo(planner *platform.Planner) {
	workers := 0
	for _, h := range planner.Input.Hosts {
		if h.Selected && h.Roles.Worker {
			workers++
		}
	}
	planner.MaxUnavailable = r.MaxUnavailable.Of(workers)
}

// Share is a number of workers, or a percentage of them. It is a flag value.
type Share struct {
	count   int
	percent bool
}

// Set reads "3" or "20%".
func (s *Share) Set(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	count, err := strconv.Atoi(number)
	if err != nil || count < 1 || (percent && count > 100) {
		return fmt.Errorf("%q is neither a count from 1 nor a percentage up to 100%%", text)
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

// Of rounds down, as Ansible's serial does, but never below one.
func (s Share) Of(workers int) int {
	if s.percent {
		return max(1, workers*s.count/100)
	}
	return max(1, s.count)
}
