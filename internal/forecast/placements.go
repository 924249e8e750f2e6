package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/kube"
	"nodelift/internal/words"
)

// placements notes the pods that have nowhere to go, and what was left out in judging that.
func (r *rehearsal) placements(d *Drain) {
	for _, m := range r.movers {
		for _, gap := range m.gaps {
			d.Unmodelled = append(d.Unmodelled, Gap{Pod: m.Pod, Constraint: gap, Awaited: m.ready && r.queued(m)})
		}
		if m.fate == placed && !r.behind(m) {
			continue
		}
		cause, remedy := r.explain(m)
		d.Homeless = append(d.Homeless, Trouble{Pod: m.Pod, Certain: m.fate == homeless, What: cause, Remedy: remedy})
		if ordinal, _ := m.ordinal(); m.fate == placed && m.workload.firstUnready < ordinal && m.awaited() {
			d.Stranded = append(d.Stranded, d.Homeless[len(d.Homeless)-1])
		} else if why, remedy := r.refusesReturn(m); why != "" && m.fate != placed && m.awaited() {
			d.Stranded = append(d.Stranded, Trouble{Pod: m.Pod, Certain: m.fate == homeless, What: cause + "; its own node " + why, Remedy: remedy})
		}
	}
}

// refusesReturn says why the pod could not go back to its node afterwards, if that is so.
func (r *rehearsal) refusesReturn(m *mover) (why, remedy string) {
	node := r.nodes.all[r.at]
	if node.Spec.Unschedulable && !slices.Contains(r.nodes.reopening, node.Name) {
		return "was cordoned before the run, and stays so", "Uncordon it first: kubectl uncordon " + node.Name
	}
	// Kubernetes sets these taints itself, and lifts them when the node is well.
	lasting := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	if taint, repelled := repelling(m.Pod, lasting); repelled {
		return "now has the taint " + taint.ToString(), fmt.Sprintf("Let it tolerate the taint, or remove that: kubectl taint node %s %s:%s-", node.Name, taint.Key, taint.Effect)
	}
	for _, f := range r.pins(m.pod) {
		if !f.nodes.Test(r.at) {
			return "is now " + f.describe(), f.remedy(m, node.Name)
		}
	}
	return "", ""
}

// explain says why the pod's replacement may not start, and what would help.
func (r *rehearsal) explain(m *mover) (cause, remedy string) {
	ref := kube.Ref(m.Pod)
	moreRoom := fmt.Sprintf("Add a node, free some room, or lower the requests of %s: %s", drain.WorkloadName(m.Pod), edit(m.Pod))
	switch {
	case m.fate == placed:
		return ref + " is not recreated while an earlier pod of its StatefulSet is not Ready, unless the set starts pods in parallel",
			fmt.Sprintf("Get the earlier pods Ready: kubectl -n %s describe %s", m.Namespace, drain.Resource(m.Pod))
	case m.reason == unreplaced:
		return ref + " has no controller that would recreate it", fmt.Sprintf("Start a copy on another node, and then: kubectl -n %s delete pod %s", m.Namespace, m.Name)
	case m.reason == outnumbered:
		return fmt.Sprintf("%s has nowhere to go: other replicas from this node take all the room on %s", ref, r.names(m.mayFit)), moreRoom
	case m.reason == crowded:
		return fmt.Sprintf("%s fits only on %s, where other pods may take the room first", ref, r.names(m.fits)), moreRoom
	case m.reason == mateMoves:
		return fmt.Sprintf("%s must run beside pods that leave too (%v), and may find no place there", ref, m.seeks[0]), "Relax its pod affinity: " + edit(m.Pod)
	}
	left, causes, remedy := r.others(), []string(nil), "Add a node."
	for _, f := range append(r.filters(m.pod), r.affinityFilters(m.pod)...) {
		before := left.Count()
		if f.apply(left); left.Count() < before {
			// The last filter to bite is the one that keeps it from the nearest miss.
			causes, remedy = append(causes, words.Count(int(before-left.Count()), "node")+" "+f.describe()), cmp.Or(f.remedy(m, "NODE"), moreRoom)
		}
	}
	return ref + " has nowhere to go: " + cmp.Or(strings.Join(causes, ", "), "there is no other node"), remedy
}

func (f filter) describe() string {
	if f.subject == nil {
		return string(f.kind)
	}
	return fmt.Sprintf(string(f.kind), f.subject)
}

// remedy returns "" for a lack of room.
func (f filter) remedy(m *mover, node string) string {
	switch f.kind {
	case notOpen:
		return "Bring the other nodes back into service: kubectl get nodes"
	case wrongLabel:
		return fmt.Sprintf("Give a node the label: kubectl label node %s %s", node, f.subject)
	case wrongNode:
		return "Widen its node affinity: " + edit(m.Pod)
	case noVolume:
		return fmt.Sprintf("Its data ties it down. See where: kubectl describe pv %s", f.subject)
	case tainted:
		return "Let it tolerate another node's taints: " + edit(m.Pod)
	case portTaken:
		return "Add a node, or run fewer replicas than there are nodes: " + edit(m.Pod)
	case shunned, withoutMates:
		return "Add a node, or make the rule a preference: " + edit(m.Pod)
	case shunning:
		return "Add a node, or see which pods keep it away: kubectl get pods --all-namespaces -o wide"
	}
	return ""
}

func (r *rehearsal) names(nodes nodeSet) string {
	const named = 3
	if count := int(nodes.Count()); count > named {
		return words.Count(count, "node")
	}
	var names []string
	for at := range nodes.EachSet() {
		names = append(names, r.nodes.all[at].Name)
	}
	return strings.Join(names, ", ")
}

func edit(pod *corev1.Pod) string {
	return fmt.Sprintf("kubectl -n %s edit %s", pod.Namespace, drain.Resource(pod))
}
