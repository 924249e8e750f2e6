package preflight

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/words"
)

func checkNode(in *Input, h *facts.Host) []finding.Finding {
	leaveOut := "leave the host out with --limit " + host.Quote("!"+h.Name) + "."
	if h.Node == nil {
		return One(Blocker("%v", h.NodeErr).WithEvidence("The host calls itself " + h.Machine.Hostname + ".").
			WithRemedy("Name its Node in the inventory (kube_override_hostname or openshift_kubelet_name_override), or " + leaveOut))
	}
	ready := kube.Condition(h.Node, corev1.NodeReady)
	evidence := fmt.Sprintf("Node %s: Ready=%s %s\n%s is %s", h.Node.Name, ready.Status, ready.Message, in.Layout.Unit, h.Machine.Unit.State())
	if h.Machine.LastWords != "" {
		evidence += ". Its log says:\n" + h.Machine.LastWords
	}
	swapGoes, _ := in.SwapGoes(h)
	_, _, unfinished := h.Unfinished()
	var f finding.Finding
	switch up := kube.NodeReady(h.Node) && h.Machine.Unit.Active(); {
	case in.Reboots && h.Machine.BootID != "" && h.Machine.BootID == in.OwnBootID:
		f = Blocker("nodelift runs on this host, so it cannot reboot it").WithRemedy("Run it from another machine, or " + leaveOut)
	case h.Mark() != nil:
		f = Planned("an earlier run left the node cordoned; it is finished first")
	case h.Machine.DownForSwap() && swapGoes && in.HasWork(h):
		f = Planned("the node is down because its kubelet refuses swap; swap goes off first, which brings it back")
	case !up && unfinished:
		f = Warning("%s, in the middle of an earlier run", down(in, h))
	case !up && in.HasWork(h):
		f = Blocker("%s, so its pods cannot be drained", down(in, h)).WithRemedy("Mend the node (journalctl -u " + in.Layout.Unit + "), or " + leaveOut)
	case !up:
		f = Warning("%s", down(in, h))
	case h.Node.Spec.Unschedulable:
		f = OK("the node is Ready, and cordoned")
		if in.HasWork(h) && !h.Roles.ControlPlane {
			f = Warning("the node is Ready but cordoned, and stays cordoned")
		}
	default:
		f = OK("the node is Ready")
	}
	findings := One(f.WithEvidence(evidence))
	for _, kind := range []corev1.NodeConditionType{corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		if condition := kube.Condition(h.Node, kind); condition.Status == corev1.ConditionTrue {
			findings = append(findings, Warning("the node reports %s, so it evicts pods and takes no new ones", kind).WithEvidence(condition.Message).
				WithRemedy("Find the cause: kubectl describe node NAME"))
		}
	}
	return findings
}

// checkOtherNodes covers the workers that get no host checks. A cordon is usual on a control-plane host.
func checkOtherNodes(in *Input) []finding.Finding {
	if in.APIErr != nil {
		return One(Unchecked(noAPI))
	}
	covered := map[*corev1.Node]bool{}
	for _, h := range in.Hosts {
		covered[h.Node] = h.Selected || h.Roles.ControlPlane
	}
	var troubled []string
	for _, node := range in.API.Nodes {
		if states := troubles(node); len(states) > 0 && !covered[node] {
			troubled = append(troubled, node.Name+" ("+strings.Join(states, ", ")+")")
		}
	}
	if len(troubled) > 0 {
		return One(Warning("nodes outside this run cannot take pods").WithEvidence(words.List(troubled, mostNames)))
	}
	return One(OK("no worker outside this run is down, cordoned or under pressure"))
}

func troubles(node *corev1.Node) (states []string) {
	if !kube.NodeReady(node) {
		states = append(states, "not Ready")
	}
	if node.Spec.Unschedulable {
		states = append(states, "cordoned")
	}
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		if kube.HasCondition(node, kind) {
			states = append(states, string(kind))
		}
	}
	return states
}

func down(in *Input, h *facts.Host) string {
	if kube.NodeReady(h.Node) {
		return in.Layout.Unit + " is not running, although the API still says Ready"
	}
	return "the node is not Ready"
}
