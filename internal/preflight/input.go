package preflight

import (
	"time"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/version"
)

// The operations that change a cluster.
const (
	Upgrade  = "upgrade"
	Roll     = "roll"
	Fix      = "fix"
	Rollback = "rollback"
)

// Choices are the operator's, as far as they bear on findings and plans.
type Choices struct {
	Operation string
	// Requested is the operator's --to.
	Requested version.Version
	Consent   drain.Consent
	// Ignored lists the checks whose blockers count as warnings, and Fixing those that a fix is for.
	Ignored, Fixing []string
	// DelegateWorkers leaves every worker to the vendor's playbook.
	DelegateWorkers bool
	// Patches is the directory, on every host, of the patches that kubeadm applies.
	Patches string
	// Reboots is true for a roll that may reboot hosts. OwnBootID is that of the machine that nodelift runs on.
	Reboots   bool
	OwnBootID string
}

// Input is what the checks and the planner work from.
type Input struct {
	*facts.Cluster
	Choices
	Rules Rules
	// Target is the version that Requested comes to. A roll has none, and a fix only prepares for it.
	Target version.Version
	// Later holds the versions between Target and Requested, that one included. Each gets a preflight and a plan of its own.
	Later             []version.Version
	InventoryWarnings []string
	// Began is when the survey did. Surveyed is true once it has asked its last question.
	Began    time.Time
	Surveyed bool
	// consentFlags would accept the losses of the whole run. They are known only once every host has answered.
	consentFlags string
	// impossible is why the target cannot be reached. The checks then do not look for what it would need.
	impossible *finding.Finding
}

// HasWork reports whether the run has a job for the host.
func (in *Input) HasWork(h *facts.Host) bool {
	if !h.Selected || !h.Roles.IsNode() || h.Machine == nil || h.Node == nil || in.impossible != nil {
		return false
	}
	if _, _, unfinished := h.Unfinished(); unfinished {
		return true
	}
	switch in.Operation {
	case Upgrade:
		return in.Rules.Behind(in, h)
	case Fix:
		swapGoes, _ := in.SwapGoes(h)
		return (swapGoes && !h.Machine.Swap.Off()) || in.EvictionRemedy(h) != nil
	}
	return true
}
