package window

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/drain"
	"nodelift/internal/engine"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/forecast"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

var seeds = flag.Uint64("seeds", 150, "how many random clusters to upgrade")

var errBroken = errors.New("broken")

// trial is the real engine, window and turns at work on a random model.
type trial struct {
	*model
	phase plan.Phase
	// out holds the jobs in hand and those that have failed, and peak the most that there were.
	out    []*plan.Job
	peak   int
	done   map[string]int
	broken int
}

// newTrial leaves room for the pods of one to three nodes, so a serial order always works.
func newTrial(seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 0))
	nodes, slots, zones := 5+random.IntN(8), 2+random.IntN(3), 1+random.IntN(3)
	t := &trial{model: newModel(random, nodes, slots), done: map[string]int{}}
	for left := (nodes - 1 - random.IntN(3)) * slots; left > 0; {
		a := &app{name: fmt.Sprint("app", left), replicas: min(left, 1+random.IntN(6))}
		a.needed, left = random.IntN(2)*random.IntN(a.replicas), left-a.replicas
		t.deploy(a)
	}
	t.deploy(&app{name: "router", replicas: 2, needed: random.IntN(2), router: true})
	t.phase = plan.Phase{Limit: 1 + random.IntN(nodes), Failures: random.IntN(3), Look: t.look}
	for at, node := range t.nodes {
		job := &plan.Job{Host: node.Name, Node: node.Name, Zone: fmt.Sprint(random.IntN(zones)), Kind: fmt.Sprint(random.IntN(8) == 0), Alone: random.IntN(10) == 0}
		job.Skippable = !job.Alone
		preparing, working := time.Duration(random.IntN(60))*time.Second, time.Duration(random.IntN(300))*time.Second
		breaks := seed%3 == 0 && random.IntN(5) == 0
		job.Steps = []plan.Step{{Step: event.Step{What: "walk"}, Commits: true, Do: func(context.Context, wait.Reporter) error {
			return t.walk(job, at, preparing, working, breaks)
		}}}
		t.phase.Add(job)
	}
	return t
}

func (t *trial) harmf(format string, args ...any) {
	t.harm = append(t.harm, fmt.Sprintf(format, args...))
}

// look checks each permission against the budgets of the snapshot that it was given for.
func (t *trial) look() (plan.Conflict, <-chan struct{}) {
	t.Lock()
	defer t.Unlock()
	s := t.snapshot()
	o := outlook(s)
	return func(job *plan.Job, out []*plan.Job) string {
		why := o.OfJobs(job, out)
		t.Lock()
		defer t.Unlock()
		for _, b := range s.Budgets {
			own, others := readyUnder(s, b.Name, job), readyUnder(s, b.Name, out...)
			if why == "" && own > 0 && others > 0 && own+others > int(b.Status.DisruptionsAllowed) {
				t.harmf("%s may go, although that overdraws the budget %s", job.Host, b.Name)
			}
		}
		return why
	}, t.changed
}

func readyUnder(s forecast.Snapshot, budget string, jobs ...*plan.Job) (n int) {
	for _, job := range jobs {
		n += drain.CountReady(slices.DeleteFunc(slices.Clone(s.PodsOn[job.Node]), func(pod *corev1.Pod) bool { return pod.Labels["app"] != budget }))
	}
	return n
}

// enter checks the limits whenever one more node is out, which is the only time that they can break.
func (t *trial) enter(job *plan.Job) {
	for _, other := range t.out {
		switch {
		case job.Alone || other.Alone:
			t.harmf("%s and %s are out together, and one is an etcd member", job.Host, other.Host)
		case job.Zone != other.Zone:
			t.harmf("%s and %s are out together, in two zones", job.Host, other.Host)
		case slices.ContainsFunc(t.phase.Jobs, func(any *plan.Job) bool { return t.done[any.Kind] == 0 }):
			t.harmf("%s and %s are out together, before each kind has proved itself", job.Host, other.Host)
		}
	}
	if t.out = append(t.out, job); len(t.out) > t.phase.Limit {
		t.harmf("%d nodes are out at a limit of %d", len(t.out), t.phase.Limit)
	}
	t.peak = max(t.peak, len(t.out))
}

func (t *trial) sleep(span time.Duration) {
	t.Unlock()
	time.Sleep(span)
	t.Lock()
}

func (t *trial) walk(job *plan.Job, at int, preparing, working time.Duration, breaks bool) error {
	t.Lock()
	defer t.Unlock()
	t.enter(job)
	t.sleep(preparing) // pods may land meanwhile that the window did not reckon with
	before := drain.Workloads(t.on(job.Node), t.podsOf)
	t.setCordon(at, &facts.Mark{Workloads: before})
	if err := t.await(func() bool {
		staying := slices.DeleteFunc(t.on(job.Node), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		going, _ := t.turns.Take(job.Node, staying, before, t.podsOf)
		for _, pod := range going {
			if !t.evict(pod) {
				t.turns.Refused(pod)
			}
		}
		return len(t.on(job.Node)) == 0
	}); err != nil {
		return err
	}
	if t.sleep(working); breaks {
		t.broken++
		return errBroken
	}
	t.setCordon(at, nil)
	for _, w := range before {
		if err := t.await(func() bool {
			return drain.CountReady(t.podsOf(w.UID))+t.turns.Excused(job.Node, w.UID, t.podsOf) >= w.Ready
		}); err != nil {
			return err
		}
	}
	t.done[job.Kind]++
	t.out = slices.DeleteFunc(t.out, func(other *plan.Job) bool { return other == job })
	return nil
}

func TestTheLimitsHoldAtEveryMomentAndNoRunDeadlocks(t *testing.T) {
	parallel := uint64(0)
	for seed := range *seeds {
		synctest.Test(t, func(t *testing.T) {
			trial, log := newTrial(seed), event.NewLog(event.NewScrubber(nil))
			run := engine.Engine{Log: log, Desk: engine.NewDesk(t.Context(), log), Checkpoint: func(context.Context) error { return nil }}
			run.Desk.ApproveAll()
			results, err := run.Run(&plan.Plan{Phases: []plan.Phase{trial.phase}})
			trial.Lock()
			defer trial.Unlock()
			trial.sleep(time.Hour) // the last pods start
			deadlocked := slices.ContainsFunc(results, func(r engine.JobResult) bool { return errors.Is(r.Err, errDeadlock) })
			if len(trial.harm) > 0 || deadlocked || (err != nil) != (trial.broken > 0) || (err == nil && len(results) != len(trial.nodes)) {
				t.Errorf("seed %d: %v after %d of %d nodes; harm: %q", seed, err, len(results), len(trial.nodes), slices.Compact(trial.harm))
			}
			if trial.peak > 1 {
				parallel++
			}
		})
	}
	if t.Logf("%d of %d runs had several nodes out at once", parallel, *seeds); parallel < *seeds/4 {
		t.Error("that is too few to show anything")
	}
}
