package engine

import (
	"slices"

	"nodelift/internal/plan"
)

// mostRefusals bounds the nodes that one decision asks about in vain: each may cost a forecast.
const mostRefusals = 64

// standing is a phase at one moment.
type standing struct {
	pending, running []*plan.Job
	// down are the jobs that have failed and left their node out of service.
	down  []*plan.Job
	limit int
	// proven holds the kinds of which a node has succeeded.
	proven map[string]bool
	// closed is true after a request to stop, after a failure too many, and when a node would end too late.
	closed bool
	// conflict is the cluster's say. It may be nil.
	conflict plan.Conflict
}

// hold is a job that the cluster cannot spare now, and why.
type hold struct {
	job *plan.Job
	why string
}

// next answers "given the state now, which nodes may go next?". Every rule about order and concurrency is applied here.
// While no node is out, one always starts, so a window gets stuck only where a serial order would.
func next(s standing) (starting []*plan.Job, held []hold) {
	if s.closed || slices.ContainsFunc(s.running, s.alone) {
		return nil, nil
	}
	candidates := s.pending
	if i := slices.IndexFunc(candidates, s.canary); i >= 0 && s.limit > 1 {
		candidates = candidates[i : i+1]
	}
	out := slices.Concat(s.running, s.down)
	for _, job := range candidates {
		if len(out) >= s.limit || len(held) == mostRefusals {
			break
		}
		if len(out) > 0 && (s.alone(job) || job.Zone != out[0].Zone) {
			continue
		}
		if len(out) > 0 && s.conflict != nil {
			if why := s.conflict(job, out); why != "" {
				held = append(held, hold{job, why})
				continue
			}
		}
		if starting, out = append(starting, job), append(out, job); s.alone(job) {
			break
		}
	}
	return starting, held
}

func (s standing) canary(job *plan.Job) bool { return job.Kind != "" && !s.proven[job.Kind] }

func (s standing) alone(job *plan.Job) bool { return job.Alone || s.canary(job) }
