// Package window knows which nodes a cluster can spare at the same time.
package window

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/drain"
	"nodelift/internal/facts"
	"nodelift/internal/forecast"
	"nodelift/internal/kube"
)

// Outlook answers from one snapshot.
type Outlook struct {
	// groupsOn holds the groups that have a Ready pod on each node.
	groupsOn map[string][]*group
	forecast func() *forecast.Forecaster
}

// group is pods that stand in for each other: a controller's, a budget's, or all the routers.
type group struct {
	// pod is any one of a controller's, and budget is set for a budget's.
	pod    *corev1.Pod
	budget *policyv1.PodDisruptionBudget
	ready  int
	// readyOn has an entry for each node that has one of the pods Ready, or had when it was cordoned.
	readyOn map[string]int
}

// New indexes the snapshot. The earlier forecaster supplies the volumes.
func New(s forecast.Snapshot, earlier *forecast.Forecaster) *Outlook {
	o := &Outlook{groupsOn: map[string][]*group{}, forecast: sync.OnceValue(func() *forecast.Forecaster { return earlier.Later(withLeavers(s)) })}
	x := grouper{budgets: drain.IndexBudgets(s.Budgets, s.Server), ofOwner: map[types.UID][]*group{}, ofBudget: map[*policyv1.PodDisruptionBudget]*group{}, routers: newGroup()}
	for node, pods := range s.PodsOn {
		for _, pod := range pods {
			for _, g := range x.groupsOf(pod) {
				if kube.PodReady(pod) {
					if g.ready++; g.readyOn[node] == 0 {
						o.groupsOn[node] = append(o.groupsOn[node], g)
					}
					g.readyOn[node]++
				}
			}
		}
	}
	for _, node := range s.Nodes {
		if mark := facts.MarkOf(node); mark != nil {
			for _, workload := range mark.Workloads {
				for _, g := range x.ofOwner[workload.UID] {
					g.readyOn[node.Name] += 0
				}
			}
		}
	}
	return o
}

// withLeavers has the pods that are stopping on a cordoned node still need a place: their replacements may not exist yet.
func withLeavers(s forecast.Snapshot) forecast.Snapshot {
	s.PodsOn = maps.Clone(s.PodsOn)
	for _, node := range s.Nodes {
		if !node.Spec.Unschedulable {
			continue
		}
		pods := slices.Clone(s.PodsOn[node.Name])
		for i, pod := range pods {
			if pod.DeletionTimestamp != nil {
				pods[i] = new(*pod)
				pods[i].DeletionTimestamp = nil
			}
		}
		s.PodsOn[node.Name] = pods
	}
	return s
}

// Conflict says why the node may not be out beside the others, or returns "".
func (o *Outlook) Conflict(node string, out []string) string {
	for _, g := range o.groupsOn[node] {
		going, shared := g.readyOn[node], false
		for _, other := range out {
			count, has := g.readyOn[other]
			going, shared = going+count, shared || has
		}
		if why := g.objects(going, shared); why != "" {
			return why
		}
	}
	return o.forecast().Beside(node, out)
}

// objects says why that many pods may not go. What a node takes from a group alone, it would take in any order.
func (g *group) objects(going int, shared bool) string {
	switch {
	case g.budget != nil:
		if allowed := int(g.budget.Status.DisruptionsAllowed); going > allowed && (shared || allowed == 0) {
			return fmt.Sprintf("the disruption budget %s lets %d go now, and %d would", kube.Ref(g.budget), allowed, going)
		}
	case !shared || going < g.ready:
	case g.pod == nil:
		return "no router would be left"
	default:
		return drain.WorkloadName(g.pod) + " would have no Ready replica left"
	}
	return ""
}

func newGroup() *group { return &group{readyOn: map[string]int{}} }

type grouper struct {
	budgets drain.Budgets
	// ofOwner holds a controller's own group first, and then the others that its pods are in.
	ofOwner  map[types.UID][]*group
	ofBudget map[*policyv1.PodDisruptionBudget]*group
	routers  *group
}

func (x grouper) groupsOf(pod *corev1.Pod) (groups []*group) {
	// A drain does not ask a DaemonSet's budget.
	if budget := x.budgets.Gate(pod); budget != nil && !kube.OwnedByDaemonSet(pod) {
		if x.ofBudget[budget] == nil {
			x.ofBudget[budget] = newGroup()
			x.ofBudget[budget].budget = budget
		}
		groups = append(groups, x.ofBudget[budget])
	}
	if isRouter(pod) {
		groups = append(groups, x.routers)
	}
	owner := kube.Controller(pod)
	if !drain.Serves(pod) {
		return groups
	}
	if x.ofOwner[owner.UID] == nil {
		x.ofOwner[owner.UID] = []*group{newGroup()}
		x.ofOwner[owner.UID][0].pod = pod
	}
	for _, g := range groups {
		if !slices.Contains(x.ofOwner[owner.UID], g) {
			x.ofOwner[owner.UID] = append(x.ofOwner[owner.UID], g)
		}
	}
	return append(groups, x.ofOwner[owner.UID][0])
}

// isRouter goes by the host's web ports, so that it covers ingress controllers and routers of any name.
func isRouter(pod *corev1.Pod) bool {
	for i := range pod.Spec.Containers {
		if slices.ContainsFunc(pod.Spec.Containers[i].Ports, func(p corev1.ContainerPort) bool { return p.HostPort == 80 || p.HostPort == 443 }) {
			return true
		}
	}
	return false
}
