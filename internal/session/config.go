package session

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"nodelift/actions"
	"nodelift/internal/playbook"
	"nodelift/internal/preflight"
	"nodelift/inventory"
)

// Mode says how far a session goes.
type Mode int

const (
	Check Mode = iota // preflight
	Plan              // and the plan
	Apply             // and, after consent, the work
)

// Config is everything that the operator decided before the start.
type Config struct {
	Inventory *inventory.Inventory
	Selected  []*inventory.Host
	Mode      Mode
	preflight.Choices
	// RollbackHost is the one host of a rollback, which selects none for preflight.
	RollbackHost string

	// Yes is consent to the whole plan. Guided is true when a front end answers questions about plan and steps,
	// and CanPrompt when one answers those about secrets and host keys.
	Yes, Guided, CanPrompt bool

	Connection inventory.ConnectionFlags
	Forks      int
	// API, if set, is used instead of the control plane's own kubeconfig.
	API *rest.Config

	Settings       actions.Settings
	MaxUnavailable Share
	Playbooks      playbook.Settings
	StateDir       string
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
