package session

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"nodelift/internal/platform"
	"nodelift/internal/preflight"
	"nodelift/internal/words"
)

// Rollout is what the operator decided about the choice, order and pace of the workers. Its fields are flag values.
type Rollout struct {
	MaxUnavailable Width
	// MaxFailures, as a percentage, is of MaxUnavailable, as Ansible's is of a batch.
	MaxFailures Share
	Label       Selector
	Until       Deadline
}

func (r Rollout) applyTo(planner *platform.Planner) {
	workers := 0
	for _, h := range planner.Input.Hosts {
		if h.Selected && h.Roles.Worker {
			workers++
		}
	}
	planner.MaxUnavailable, planner.Until = r.MaxUnavailable.of(workers), r.Until.Time
	if r.Label.Selector != nil {
		planner.Notes = append(planner.Notes, fmt.Sprintf("Of the workers, this covers only the %d whose Node matches %s.", workers, &r.Label))
	}
	if planner.MaxFailures = r.MaxFailures.of(planner.MaxUnavailable); planner.MaxFailures > 0 {
		planner.Notes = append(planner.Notes, "The run goes on without up to "+words.Count(planner.MaxFailures, "failed worker")+".")
	}
	if !r.Until.IsZero() {
		planner.Notes = append(planner.Notes, fmt.Sprintf("No node starts that is not expected to finish by %s.", &r.Until))
	}
}

var errNoMatch = errors.New("no selected worker's Node matches")

// narrow leaves out the workers whose Node lacks the label. One with no known Node stays, for preflight to report.
func (r Rollout) narrow(in *preflight.Input) error {
	if r.Label.Selector == nil || in.API == nil {
		return nil
	}
	dropped, kept := false, false
	for _, h := range in.Hosts {
		if h.Selected && h.Roles.Worker {
			h.Selected = h.Node == nil || r.Label.Matches(labels.Set(h.Node.Labels))
			dropped, kept = dropped || !h.Selected, kept || h.Selected
		}
	}
	if dropped && !kept {
		return fmt.Errorf("%w %s (--node-label or openshift_upgrade_nodes_label)", errNoMatch, &r.Label)
	}
	return nil
}
