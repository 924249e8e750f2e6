package forecast

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
	"nodelift/internal/words"
)

// overdue is how long past its grace period a pod has to be before it counts as stuck.
const overdue = time.Minute

// evictions notes what keeps pods from leaving.
func (r *rehearsal) evictions(d *Drain) {
	d.Leaving = r.leaving
	for _, pod := range r.leaving {
		if obstacle := r.budgets.Obstacle(pod); obstacle != nil {
			d.Held = append(d.Held, Trouble{Pod: pod, Certain: obstacle.Permanent, What: obstacle.What, Remedy: obstacle.Remedy})
		}
		if what, remedy := r.lingers(pod); what != "" {
			d.Lingering = append(d.Lingering, Trouble{Pod: pod, What: kube.Ref(pod) + " " + what, Remedy: remedy})
		}
		if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil && time.Duration(*seconds)*time.Second > d.Grace {
			d.Slowest, d.Grace = pod, time.Duration(*seconds)*time.Second
		}
		if slices.ContainsFunc(pod.Finalizers, func(name string) bool { return name != "batch.kubernetes.io/job-tracking" }) {
			d.Unmodelled = append(d.Unmodelled, Gap{Pod: pod, Constraint: "finalizers"})
		}
	}
}

func (r *rehearsal) lingers(pod *corev1.Pod) (what, remedy string) {
	node := r.nodes.all[r.at]
	switch due := pod.DeletionTimestamp; {
	case !kube.NodeReady(node):
		return "cannot be seen to stop while its node is not Ready", "Find out why the node is not Ready: kubectl describe node " + node.Name
	case due != nil && r.now.Sub(due.Time) > overdue:
		what = "should have stopped " + words.Duration(r.now.Sub(due.Time)) + " ago"
		if len(pod.Finalizers) > 0 {
			what += " (finalizers: " + strings.Join(pod.Finalizers, ", ") + ")"
		}
		return what, fmt.Sprintf("Find out what keeps it: kubectl -n %s describe pod %s", pod.Namespace, pod.Name)
	case due == nil && !r.nodes.byConditions && drain.Recreated(pod) && drain.ToleratesCordon(pod):
		return "tolerates the cordon, so its replacement may land on this node again", "Narrow its tolerations: " + edit(pod)
	}
	return "", ""
}

// stalls notes the budgets that evictions would use up for good, while pods under them are still on the node.
func (r *rehearsal) stalls(d *Drain) {
	for _, first := range r.evicted {
		budget := first.budget
		if budget == nil || r.queues[budget][0] != first {
			continue
		}
		queue, status := r.queues[budget], budget.Status
		// An exhausted budget is judged as it will be when it lets the first pod go.
		allowed, most := max(int(status.DisruptionsAllowed), 1), int(max(status.DisruptionsAllowed, status.ExpectedPods-status.DesiredHealthy))
		missing, certain, bystander := r.tally(queue)
		if most <= 0 || len(missing) < allowed || (len(missing) == allowed && !bystander) {
			continue
		}
		for _, m := range missing {
			cause, remedy := r.explain(m)
			d.Stalls = append(d.Stalls, Trouble{
				Pod: m.Pod, Certain: certain > most,
				What: fmt.Sprintf("the disruption budget %s lets %d of its %d pods here go, and then waits for a replacement, but %s",
					kube.Ref(budget), allowed, len(queue), cause),
				Remedy: fmt.Sprintf("%s\nOr let the budget %s spare %s: %s", remedy, kube.Ref(budget), words.Count(len(queue), "pod"), r.budgets.EditCommand(budget)),
			})
		}
	}
}

// tally returns the Ready pods that may never give their share of a budget back, how many surely will not,
// and whether one of the other pods may be left waiting behind them.
func (r *rehearsal) tally(queue []*mover) (missing []*mover, certain int, bystander bool) {
	for _, m := range queue {
		switch {
		case !m.ready:
			bystander = true
		case m.fate != placed || r.behind(m):
			missing = append(missing, m)
			if m.fate == homeless {
				certain++
			}
		case m.rank == len(*m.twins)-1: // twins that find room do so before one that does not
			bystander = true
		}
	}
	return missing, certain, bystander
}

// outages notes the workloads that have all their Ready replicas on the node.
func (r *rehearsal) outages(d *Drain) {
	here := map[*workload][]*mover{}
	for _, m := range r.movers {
		if !m.awaited() {
			continue
		}
		here[m.workload] = append(here[m.workload], m)
		replicas := here[m.workload]
		relayed := len(replicas) > 1 && drain.TakesTurns(m.Pod) && replicas[0].fate == placed
		if len(replicas) == m.workload.ready && !r.queued(m) && !relayed {
			lasting := !slices.ContainsFunc(replicas, func(m *mover) bool { return m.fate != homeless })
			d.Outages = append(d.Outages, Outage{Pod: m.Pod, Replicas: len(replicas), Lasting: lasting})
		}
	}
}

// awaited reports whether a run waits for the pod's replacement to be Ready. A Job may simply finish.
func (m *mover) awaited() bool { return m.ready && m.workload.kind != "Job" }
