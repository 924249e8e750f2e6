package actions

import (
	"context"
	"fmt"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// Recheck gathers the host's facts again after a script or a reboot. judge returns what keeps it out of service.
func (n *Node) Recheck(judge func(*facts.Host) []string) plan.Step {
	return plan.Step{
		Step: event.Step{
			ID: "recheck", What: "Check the host again: swap, the kubelet's version and unit, disk, clock and certificates",
			Why: "A script or a boot can change what preflight saw.",
		},
		Do: func(ctx context.Context, _ wait.Reporter) error {
			now := *n.Facts
			var err error
			if now.Machine, err = facts.AskMachine(ctx, n.Host, n.Layout, true); err != nil {
				return err
			}
			if now.Details = facts.AskDetails(ctx, n.Host, n.Layout.Certificates(&now)); now.Details.Err != nil {
				return now.Details.Err
			}
			if faults := judge(&now); len(faults) > 0 {
				return fmt.Errorf("the host is not fit for service: %s", strings.Join(faults, "\n"))
			}
			return nil
		},
	}
}
