package session

import (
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

	Settings  actions.Settings
	Rollout   Rollout
	Playbooks playbook.Settings
	StateDir  string
}
