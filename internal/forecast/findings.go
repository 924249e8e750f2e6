package forecast

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nodelift/internal/drain"
	"nodelift/internal/finding"
	"nodelift/internal/kube"
	"nodelift/internal/words"
)

// longGrace is the grace period above which an operator would want to know before planning a maintenance window.
const longGrace = 30 * time.Minute

// EvictionFindings returns what would hold up the drain itself. It is empty when nothing would.
func (d Drain) EvictionFindings() []finding.Finding {
	var r report
	r.split(d.Held, finding.Blocker, "a disruption budget would never let a pod go", "a disruption budget is used up for now")
	r.split(d.Stalls, finding.Blocker, "the drain would never end: a budget waits for a pod that cannot start", "the drain may stall: a budget waits for a pod that may not start")
	r.add(finding.Warning, "evicted pods may not go away", d.Lingering)

	var unproved, bunched []Trouble
	for _, gap := range d.Unmodelled {
		if gap.Awaited && gap.Constraint != attachLimits {
			unproved = append(unproved, Trouble{What: gap.String(), Remedy: "Make sure that it can start on another node: kubectl -n " + gap.Pod.Namespace + " describe pod " + gap.Pod.Name})
		}
	}
	r.add(finding.Warning, "the drain waits for replacements whose placement is not forecast", unproved)
	// A workload of one replica is down whenever its pod moves, which is no news to its owner.
	for _, outage := range d.Outages {
		if outage.Replicas > 1 && !outage.Lasting {
			bunched = append(bunched, Trouble{What: outage.String(), Remedy: fmt.Sprintf("Give %s a disruption budget, or move one replica first: kubectl cordon %s && kubectl -n %s delete pod %s && kubectl uncordon %[2]s",
				drain.WorkloadName(outage.Pod), d.Node, outage.Pod.Namespace, outage.Pod.Name)})
		}
	}
	r.add(finding.Warning, "all replicas of a workload would stop at once", bunched)
	if d.Grace > longGrace {
		r.add(finding.Warning, "a long grace period may slow the drain", []Trouble{{What: d.describeGrace(), Remedy: "Allow for it, or lower terminationGracePeriodSeconds: " + edit(d.Slowest)}})
	}
	return r
}

// CapacityFindings says whether the pods have somewhere to go. There is always at least one.
func (d Drain) CapacityFindings() []finding.Finding {
	var r report
	r.split(d.Stranded, finding.Blocker, "evicted pods could not start again anywhere", "evicted pods may not start again anywhere")
	waiting := slices.DeleteFunc(slices.Clone(d.Homeless), func(t Trouble) bool {
		return slices.ContainsFunc(d.Stranded, func(stranded Trouble) bool { return stranded.Pod == t.Pod })
	})
	var asides []string
	for _, outage := range d.Outages {
		if i := slices.IndexFunc(waiting, func(t Trouble) bool { return t.Pod == outage.Pod }); i >= 0 && outage.Lasting {
			waiting[i].What += "\n" + outage.String()
		} else if outage.Replicas == 1 && !outage.Lasting {
			asides = append(asides, outage.String())
		}
	}
	r.split(waiting, finding.Warning, "pods would stay down until the node is back", "pods may stay down until the node is back")

	var constraints []string
	for _, gap := range d.Unmodelled {
		asides, constraints = append(asides, gap.String()), append(constraints, gap.Constraint)
	}
	if d.Slowest != nil {
		asides = append(asides, d.describeGrace())
	}
	if len(r) == 0 {
		summary := "the other nodes have room for its pods"
		if len(d.Leaving) == 0 {
			summary = "no pod has to move"
		}
		if slices.Sort(constraints); len(constraints) > 0 {
			summary += " (not modelled: " + words.List(slices.Compact(constraints), 2) + ")"
		}
		r = report{{Severity: finding.OK, Summary: summary}}
	}
	last := &r[len(r)-1]
	last.Evidence = strings.TrimSpace(last.Evidence + "\n" + strings.Join(asides, "\n"))
	return r
}

func (o Outage) String() string {
	if o.Lasting {
		return drain.WorkloadName(o.Pod) + " has no Ready replica until the node is back"
	}
	if o.Replicas == 1 {
		return drain.WorkloadName(o.Pod) + " has no Ready replica while its only one moves"
	}
	return fmt.Sprintf("%s has all its %d Ready replicas on this node, and none while they move", drain.WorkloadName(o.Pod), o.Replicas)
}

func (g Gap) String() string { return "not modelled for " + kube.Ref(g.Pod) + ": " + g.Constraint }

func (d Drain) describeGrace() string {
	return fmt.Sprintf("the longest grace period is %s, of %s", d.Grace, kube.Ref(d.Slowest))
}

type report []finding.Finding

// split adds one finding for the troubles that are certain, and a warning for the rest.
func (r *report) split(troubles []Trouble, severity finding.Severity, certain, possible string) {
	r.add(severity, certain, slices.DeleteFunc(slices.Clone(troubles), func(t Trouble) bool { return !t.Certain }))
	r.add(finding.Warning, possible, slices.DeleteFunc(slices.Clone(troubles), func(t Trouble) bool { return t.Certain }))
}

func (r *report) add(severity finding.Severity, summary string, troubles []Trouble) {
	if len(troubles) == 0 {
		return
	}
	var evidence, remedies []string
	for _, t := range troubles {
		evidence = append(evidence, t.What)
		if !slices.Contains(remedies, t.Remedy) {
			remedies = append(remedies, t.Remedy)
		}
	}
	*r = append(*r, finding.Finding{Severity: severity, Summary: summary, Evidence: strings.Join(evidence, "\n"), Remedy: strings.Join(remedies, "\n")})
}
