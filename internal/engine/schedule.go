package engine

import (
	"slices"

	"nodelift/internal/plan"
)

// next answers "given the state now, which jobs may start?" with the first few of those pending.
// Every rule about order and concurrency lives here.
func next(pending, running []*plan.Job, limit int) []*plan.Job {
	if slices.ContainsFunc(running, func(job *plan.Job) bool { return job.Alone }) {
		return nil
	}
	for i, job := range pending {
		out := len(running) + i
		switch {
		case out >= limit, job.Alone && out > 0:
			return pending[:i]
		case job.Alone:
			return pending[:1]
		}
	}
	return pending
}
