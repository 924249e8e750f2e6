package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/words"
)

const (
	// nearlyFull is the free space below which a file system is the likely cause of anything.
	nearlyFull  = 50 << 20
	recentEvent = 15 * time.Minute
	mostEvents  = 3
)

// Evidence gathers what is out of the ordinary on a node whose step has failed. What cannot be had is left out.
func (n *Node) Evidence(ctx context.Context) []string {
	return slices.Concat(n.hostEvidence(ctx), n.podEvidence(ctx), n.nodeEvidence(ctx), n.requestEvidence())
}

func (n *Node) hostEvidence(ctx context.Context) []string {
	machine, err := facts.AskMachine(ctx, n.Host, n.Layout, true)
	if err != nil {
		return []string{"The host cannot be read: " + err.Error()}
	}
	evidence := []string{n.Layout.Unit + " is " + machine.Unit.State() + "."}
	if machine.LastWords != "" {
		evidence = append(evidence, "Its log says: "+machine.LastWords)
	}
	for _, disk := range machine.Disks {
		if disk.Free >= 0 && disk.Free < nearlyFull {
			evidence = append(evidence, fmt.Sprintf("%s has %s free: its file system is full.", disk.Path, words.Bytes(disk.Free)))
		}
	}
	return evidence
}

// podEvidence quotes the node's own pods that are not Ready. A control plane's are read
// from the host's disk when the API, being one of them, cannot give its log.
func (n *Node) podEvidence(ctx context.Context) (evidence []string) {
	pods, apiAway := n.Mirror.Pods(kube.PodsOnNode(n.Name()))
	if apiAway != nil && n.Facts.Roles.ControlPlane {
		answers, _ := n.Host.Ask(ctx, host.Probes{"log": `for log in /var/log/pods/kube-system_kube-apiserver-*/*/*.log; do tail -n 20 "$log"; done`})
		if line := host.FatalLine(answers["log"].Text); line != "" {
			evidence = append(evidence, "The API server's container says: "+line)
		}
		return evidence
	}
	for _, pod := range pods {
		if (kube.IsMirror(pod) || kube.OwnedByDaemonSet(pod)) && !kube.PodReady(pod) {
			line := kube.Ref(pod) + " is " + kube.PodTrouble(pod) + "."
			if log, err := n.API.CrashLog(ctx, pod, 100); err == nil && log != "" {
				line += " Its log says: " + host.FatalLine(log)
			}
			evidence = append(evidence, line)
		}
	}
	return evidence
}

func (n *Node) nodeEvidence(ctx context.Context) (evidence []string) {
	node, err := n.Mirror.Node(n.Name())
	if err != nil {
		return []string{"The Node cannot be read: " + err.Error()}
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady || c.Status == corev1.ConditionTrue {
			evidence = append(evidence, strings.TrimSpace(fmt.Sprintf("The Node says %s=%s, as of %s. %s", c.Type, c.Status, c.LastHeartbeatTime.UTC().Format("15:04:05 MST"), c.Message)))
		}
	}
	events, _ := n.API.NodeEvents(ctx)
	events = slices.DeleteFunc(events, func(e *corev1.Event) bool {
		return e.InvolvedObject.Name != n.Name() || e.Type != corev1.EventTypeWarning || n.API.Now().Sub(e.LastTimestamp.Time) > recentEvent
	})
	slices.SortFunc(events, func(a, b *corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	for _, e := range events[:min(len(events), mostEvents)] {
		evidence = append(evidence, "Event "+e.Reason+": "+e.Message)
	}
	return evidence
}

func (n *Node) requestEvidence() (evidence []string) {
	requests, _ := n.Mirror.CertificateRequests()
	for _, request := range requests {
		if _, err := n.identity().vet(request); len(request.Status.Conditions) == 0 && !errors.Is(err, errOtherNode) {
			evidence = append(evidence, fmt.Sprintf("The certificate request %s is pending, made by %s.", request.Name, request.Spec.Username))
		}
	}
	return evidence
}
