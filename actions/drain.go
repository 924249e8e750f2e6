package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodelift/internal/drain"
	"nodelift/internal/event"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
)

const (
	drainStep = "drain"
	// drainAllowance comes on top of the longest grace period.
	drainAllowance = 10 * time.Minute
	// turnAllowance is added for each replica that waits for another, as is the grace period.
	turnAllowance       = time.Minute
	concurrentEvictions = 10
)

// Drain evicts the node's pods and waits until they are gone.
func (n *Node) Drain() plan.Step {
	told := podStates{} // outlasts an attempt, as what the run has been told does
	return plan.Step{
		Step: event.Step{
			ID:   drainStep,
			What: "Evict the node's pods, within their disruption budgets, and one replica of a workload at a time",
			Why:  "They move to other nodes before anything here stops. DaemonSet and static pods stay.",
		},
		Cancelable: true,
		Do:         func(ctx context.Context, report wait.Reporter) error { return n.drain(ctx, report, told) },
	}
}

func (n *Node) drain(ctx context.Context, report wait.Reporter, told podStates) error {
	leaving, err := n.leaving()
	if err != nil {
		return err
	}
	topics, replicas, turns := []kube.Topic{kube.PodsOnNode(n.Name()), kube.Budgets}, map[types.UID]time.Duration{}, time.Duration(0)
	for _, pod := range leaving {
		if owner := kube.Controller(pod).UID; drain.TakesTurns(pod) {
			topics, turns = append(topics, kube.PodsOwnedBy(owner)), max(turns, replicas[owner])
			replicas[owner]++
		}
	}
	grace := longestGrace(leaving)
	timeout := cmp.Or(n.DrainTimeout, grace+drainAllowance+turns*(grace+turnAllowance))
	d := drainer{Node: n, report: report, told: told, evicted: map[types.UID]bool{}, replaced: map[types.UID]bool{}, toMove: map[types.UID]bool{}}
	return n.await(ctx, report, wait.Condition{For: "the pods to leave", Timeout: timeout, Probe: d.round}, topics...)
}

func (n *Node) leaving() ([]*corev1.Pod, error) {
	pods, err := n.Mirror.Pods(kube.PodsOnNode(n.Name()))
	return drain.Leaving(pods), err
}

func longestGrace(pods []*corev1.Pod) time.Duration {
	var longest int64
	for _, pod := range pods {
		if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil {
			longest = max(longest, *grace)
		}
	}
	return time.Duration(longest) * time.Second
}

// CheckLosses refuses to go on if a drain of the node would now lose something without consent.
func (n *Node) CheckLosses(ctx context.Context) error {
	leaving, err := n.leaving()
	if err != nil {
		return err
	}
	return n.checkLosses(ctx, leaving)
}

func (n *Node) checkLosses(ctx context.Context, pods []*corev1.Pod) error {
	if len(n.Consent.Refused(drain.Losses(pods, nil))) == 0 {
		return nil
	}
	volumes, err := n.Host.Output(ctx, drain.EmptyVolumesProbe(n.Layout.KubeletRoot))
	if err != nil {
		return err
	}
	if refused := n.Consent.Refused(drain.Losses(pods, drain.ParseEmptyVolumes(volumes))); len(refused) > 0 {
		return fmt.Errorf("a drain would lose something:\n%s\nTo accept that, run again with %s", drain.Describe(refused), drain.Flags(refused))
	}
	return nil
}

type drainer struct {
	*Node
	report  wait.Reporter
	told    podStates
	evicted map[types.UID]bool
	// replaced holds the controllers that have had a pod evicted, and toMove the verdict on each pod seen.
	replaced, toMove map[types.UID]bool
}

// withoutReturners leaves out the replacements that came back past the cordon. Evicting those would never end.
func (d *drainer) withoutReturners(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		if _, seen := d.toMove[pod.UID]; !seen {
			returned := drain.Recreated(pod) && d.replaced[kube.Controller(pod).UID] && drain.ToleratesCordon(pod)
			if d.toMove[pod.UID] = !returned; returned {
				d.report.Note(kube.Ref(pod) + " tolerates the cordon and has landed here again; it stays")
			}
		}
		return !d.toMove[pod.UID]
	})
}

// round asks for the eviction of every pod that is not yet on its way, and says what is left.
func (d *drainer) round(ctx context.Context) (string, error) {
	leaving, err := d.leaving()
	if leaving = d.withoutReturners(leaving); err == nil && len(leaving) == 0 {
		// A pod that was bound just before the cordon may not have reached the mirror yet.
		leaving, err = d.API.PodsOn(ctx, d.Name())
		leaving = d.withoutReturners(drain.Leaving(leaving))
	}
	if err != nil {
		return "", err
	}
	if len(leaving) == 0 {
		return d.tell(nil), nil
	}
	staying := slices.DeleteFunc(slices.Clone(leaving), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || d.evicted[pod.UID] })
	if err := d.checkLosses(ctx, staying); err != nil {
		return "", err
	}
	going, waiting := d.turns.Take(d.Name(), staying, d.Node.evicted, d.podsOf)
	left, err := d.evict(ctx, going)
	if err == nil && len(going) == 0 {
		err = d.forgetUnwanted(ctx, waiting)
	}
	for _, w := range waiting {
		left = append(left, event.Pod{Ref: kube.Ref(w.Pod), State: w.Why})
	}
	for _, pod := range leaving {
		if pod.DeletionTimestamp != nil || d.evicted[pod.UID] {
			left = append(left, event.Pod{Ref: kube.Ref(pod), State: describeStopping(pod), Stopping: true})
		}
	}
	return d.tell(left), err
}

// tell puts what is new about each pod on the record, and returns one line for them all.
func (d *drainer) tell(left []event.Pod) string {
	if changed := d.told.update(left); len(changed) > 0 {
		d.Emit(event.Event{Type: event.PodsChanged, Host: d.Facts.Name, Step: drainStep, Pods: changed})
	}
	states := make([]string, len(left))
	for i, pod := range left {
		states[i] = pod.State
	}
	return words.List(states, 3)
}

// podStates holds the pods that are left, by Ref.
type podStates map[string]event.Pod

// update returns only the differences, so that the record grows with a node's pods and not with their square.
func (p podStates) update(left []event.Pod) (changed []event.Pod) {
	gone := maps.Clone(p)
	for _, pod := range left {
		if delete(gone, pod.Ref); p[pod.Ref] != pod {
			p[pod.Ref], changed = pod, append(changed, pod)
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(gone)) {
		delete(p, ref)
		changed = append(changed, event.Pod{Ref: ref})
	}
	return changed
}

// forgetUnwanted ends the wait for a replacement when the workload has been scaled down or rolled out meanwhile.
func (d *drainer) forgetUnwanted(ctx context.Context, waiting []drain.Wait) error {
	asked := map[types.UID]bool{}
	for _, w := range waiting {
		if workload := drain.WorkloadOf(w.Pod); w.Unreplaced && !asked[workload.UID] {
			asked[workload.UID] = true
			content, err := d.wantsNoMore(ctx, workload, w.Ready)
			if err != nil {
				return err
			}
			if content {
				d.turns.Shrunk(workload.UID)
			}
		}
	}
	return nil
}

// evict returns why each pod that may not go yet has to stay.
func (d *drainer) evict(ctx context.Context, pods []*corev1.Pod) (held []event.Pod, err error) {
	replies := make([]error, len(pods))
	var requests errgroup.Group
	requests.SetLimit(concurrentEvictions)
	for i, pod := range pods {
		requests.Go(func() error {
			replies[i] = d.API.Evict(ctx, pod)
			return nil
		})
	}
	_ = requests.Wait() // the replies hold the errors

	for i, pod := range pods {
		switch reply := replies[i]; {
		case reply == nil:
			d.evicted[pod.UID], d.replaced[kube.Controller(pod).UID] = true, true
			d.report.Note("evicted " + kube.Ref(pod))
		case kube.HasStatus(reply, http.StatusNotFound):
			d.evicted[pod.UID] = true
		default:
			d.turns.Refused(pod)
			why, fatal := d.explainRefusal(pod, reply)
			held, err = append(held, event.Pod{Ref: kube.Ref(pod), State: why}), errors.Join(err, fatal)
		}
	}
	return held, err
}

// explainRefusal says what holds the pod, with an error if waiting cannot help.
func (d *drainer) explainRefusal(pod *corev1.Pod, refusal error) (string, error) {
	why := kube.Ref(pod) + ": " + refusal.Error()
	budgets, _ := d.Mirror.Budgets() // even old data names the budget
	obstacle := drain.IndexBudgets(budgets, d.API.Version).Obstacle(pod)
	switch {
	case obstacle != nil && kube.HasStatus(refusal, http.StatusTooManyRequests):
		// Even a budget that never allows it is waited for: some operators lift theirs on seeing a cordon.
		return obstacle.What, nil
	case obstacle != nil && obstacle.Permanent && kube.HasStatus(refusal, http.StatusInternalServerError):
		return why, errors.New(obstacle.What + ". " + obstacle.Remedy)
	case wait.MayPass(refusal), strings.Contains(why, "being terminated"): // its namespace is going, and takes it along
		return why, nil
	}
	return why, errors.New(why)
}

func describeStopping(pod *corev1.Pod) string {
	text := kube.Ref(pod) + " is stopping"
	if due := pod.DeletionTimestamp; due != nil && time.Since(due.Time) > time.Minute {
		text += fmt.Sprintf(", %d min past its grace period", int(time.Since(due.Time).Minutes()))
	}
	if len(pod.Finalizers) > 0 {
		text += " (finalizers: " + strings.Join(pod.Finalizers, ", ") + ")"
	}
	return text
}
