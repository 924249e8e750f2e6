package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// bootProbeTimeout keeps a connection that died with the old kernel from holding the wait.
const bootProbeTimeout = 45 * time.Second

// RebootPolicy says when a roll reboots a host. It is a flag value.
type RebootPolicy string

const (
	RebootNever    RebootPolicy = ""
	RebootAlways   RebootPolicy = "always"
	RebootIfNeeded RebootPolicy = "if-needed"
)

func (p *RebootPolicy) Set(text string) error {
	policy, known := map[string]RebootPolicy{"always": RebootAlways, "true": RebootAlways, "if-needed": RebootIfNeeded, "never": RebootNever, "false": RebootNever}[text]
	if !known {
		return fmt.Errorf("%q is not always, if-needed or never", text)
	}
	*p = policy
	return nil
}

func (p *RebootPolicy) String() string { return string(*p) }

// Type names the flag's value in help texts.
func (*RebootPolicy) Type() string { return "when" }

// RebootHost is proved by a new boot id. The old one is recorded first, so that no host reboots twice.
func (n *Node) RebootHost() plan.Step {
	onlyIfNeeded := n.Reboot == RebootIfNeeded
	step := event.Step{ID: "reboot", What: "Reboot, and wait for a new boot id", Why: "Only that shows that the host went down and came back."}
	if onlyIfNeeded {
		step.What = "Reboot if the host says that it needs to, and wait for a new boot id"
	}
	var bootID, reason string
	return plan.Step{
		Step:    step,
		Commits: true,
		Probe: func(ctx context.Context) (string, error) {
			probes := host.Probes{"boot-id": host.BootIDProbe}
			if onlyIfNeeded {
				probes = host.RebootProbes()
			}
			answers, err := n.Host.Ask(ctx, probes)
			switch bootID = answers.Line("boot-id"); {
			case err != nil:
				return "", err
			case bootID == "":
				return "", errors.New("the host's boot id cannot be read, so a reboot could not be proved")
			case n.intent != nil && n.intent.RebootedFrom != "" && n.intent.RebootedFrom != bootID:
				return "", nil
			case onlyIfNeeded:
				reason = host.WhyReboot(answers)
				return reason, nil
			}
			return "the boot id is still " + bootID, nil
		},
		Do: func(ctx context.Context, report wait.Reporter) error {
			if reason != "" {
				report.Note(reason)
			}
			return n.reboot(ctx, report, bootID)
		},
	}
}

func (n *Node) reboot(ctx context.Context, report wait.Reporter, bootID string) error {
	if err := n.AwaitPeers(ctx, report); err != nil {
		return err
	}
	if err := n.Record(ctx, func(intent *host.Intent) { intent.RebootedFrom = bootID }); err != nil {
		return err
	}
	// Any other error is the connection going down with the host.
	if _, err := n.Host.Change(ctx, report, "systemctl reboot"); host.Refused(err) {
		return err
	}
	return wait.Until(ctx, report, wait.Condition{For: "the host to come back", Timeout: n.RebootTimeout, Probe: func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, bootProbeTimeout)
		defer cancel()
		switch now, err := n.Host.Output(ctx, host.BootIDProbe); {
		case err != nil: // on its way down or up, a host refuses in every possible way
			return err.Error(), nil
		case strings.TrimSpace(now) == bootID:
			return "it has not gone down yet", nil
		}
		return "", nil
	}})
}
