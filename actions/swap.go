package actions

import (
	"context"
	"fmt"
	"strings"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/swap"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

// SwapOff switches swap off, now and across reboots. It belongs after the drain, which frees the memory for it.
func (n *Node) SwapOff(why string) plan.Step {
	known := n.Facts.Machine.Swap
	what := "Switch swap off, now and at boot"
	if commands := known.UnitCommands(); len(commands) > 0 {
		what += " (" + strings.Join(commands, "; ") + ")"
	} else if known.Off() {
		what = "Check that swap is still off, and switch it off if not"
	}
	var state swap.State
	return plan.Step{
		Step: event.Step{ID: "swap-off", What: what, Why: why, Diff: known.Diff()},
		Probe: func(ctx context.Context) (string, error) {
			answers, err := n.Host.Ask(ctx, swap.Probes())
			if state = swap.Parse(answers); err != nil || state.Off() {
				return "", err
			}
			return strings.TrimSpace(state.Describe() + "\n" + state.Diff() + strings.Join(state.UnitCommands(), "\n")), nil
		},
		Do: func(ctx context.Context, report wait.Reporter) error { return n.swapOff(ctx, report, state) },
	}
}

func (n *Node) swapOff(ctx context.Context, report wait.Reporter, state swap.State) error {
	if !state.Fits() {
		return fmt.Errorf("%s of swap is in use but only %s of memory is available, even after the drain; swap is left on",
			words.Bytes(state.Used()), words.Bytes(state.MemAvailable))
	}
	// What acts at boot goes first: once swap is off, its units can no longer be found.
	if err := n.Edit(ctx, state.Edits()...); err != nil {
		return err
	}
	script := strings.Join(append(state.UnitCommands(), "swapoff -a"), " &&\n")
	return n.Host.Detach(ctx, report, host.Command{Name: "swap-off", For: "swapoff to end", Script: script, Timeout: CommandTimeout})
}
