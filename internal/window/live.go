package window

import (
	"errors"

	"nodelift/internal/forecast"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
)

// Look returns a plan.Phase's view of the cluster, as the mirror has it at each call.
func Look(api *kube.Client, mirror *kube.Mirror, earlier *forecast.Forecaster) func() (plan.Conflict, <-chan struct{}) {
	return func() (plan.Conflict, <-chan struct{}) {
		changed := mirror.Changed()
		s := forecast.Snapshot{Server: api.Version, Now: api.Now()}
		var stale [3]error
		s.Nodes, stale[0] = mirror.Nodes(kube.AllNodes)
		s.PodsOn, stale[1] = mirror.PodsByNode()
		s.Budgets, stale[2] = mirror.Budgets()
		if errors.Join(stale[:]...) != nil {
			return func(*plan.Job, []*plan.Job) string { return "the API is out of touch" }, changed
		}
		return New(s, earlier).OfJobs, changed
	}
}

// OfJobs is Conflict as a plan.Conflict.
func (o *Outlook) OfJobs(job *plan.Job, out []*plan.Job) string {
	names := make([]string, len(out))
	for i, other := range out {
		names[i] = other.Node
	}
	return o.Conflict(job.Node, names)
}
