package playbook

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/sim"
)

const (
	poll = 10 * time.Millisecond
	// patience stands for the waits of several minutes.
	patience = 20 * time.Second
)

// runScript runs it on a host as root.
func runScript(ctx context.Context, host *fleet.Host, script string) error {
	var output sim.Lines
	log := output.Writer()
	err := host.Shell.Session(ctx, true, nil, log, log).Script("set -e\n" + script)
	if lines := output.All(); err != nil && len(lines) > 0 {
		return fmt.Errorf("%s (%w)", lines[len(lines)-1].Text, err)
	}
	return err
}

func await(ctx context.Context, what string, reached func() bool) error {
	if sim.Await(ctx, poll, patience, reached) != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("timed out waiting for %s", what))
	}
	return nil
}

// evictAll takes unmanaged pods and local data without asking, and waits for a budget for ever.
func evictAll(ctx context.Context, store *api.Store, node string) error {
	for pods := store.Drainable(node); len(pods) > 0; pods = store.Drainable(node) {
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil {
				_ = store.Evict(pod) // a refusal is tried again
			}
		}
		if err := sim.Sleep(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}
