package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// starts lists the second at which each host's job began.
func (b *bench) starts() string {
	var starts []string
	events := b.Log.Since(0)
	for _, e := range events {
		if e.Type == event.HostStarted {
			starts = append(starts, fmt.Sprintf("%s@%.0f", e.Host, e.Time.Sub(events[0].Time).Seconds()))
		}
	}
	slices.Sort(starts)
	return strings.Join(starts, " ")
}

func pause(seconds time.Duration, result error) plan.Step {
	return plan.Step{Step: event.Step{ID: "pause", What: "pause"}, Do: func(context.Context, wait.Reporter) error {
		time.Sleep(seconds * time.Second)
		return result
	}}
}

func TestWhenEachJobStarts(t *testing.T) {
	type jobs = []*plan.Job
	failing := func(b *bench, job *plan.Job, step string) { job.Steps = b.job(job.Host, step).Steps }
	for name, tc := range map[string]struct {
		phase       plan.Phase
		until, full time.Duration
		arrange     func(*bench, jobs)
		starts      string
		ends        string
	}{
		"a slow node holds only its own place": {phase: plan.Phase{Limit: 2}, starts: "a@0 b@0 c@4 d@8 e@12",
			arrange: func(_ *bench, j jobs) { j[0].Steps = append(j[0].Steps, pause(60, nil)) }},
		"each kind's canary goes before the window opens": {phase: plan.Phase{Limit: 3}, starts: "a@0 b@8 c@8 d@4 e@8",
			arrange: func(_ *bench, j jobs) {
				j[0].Kind, j[1].Kind, j[2].Kind, j[3].Kind, j[4].Kind = "x", "x", "x", "y", "y"
			}},
		"one at a time keeps the order": {phase: plan.Phase{Limit: 1}, starts: "a@0 b@4 c@8 d@12 e@16",
			arrange: func(_ *bench, j jobs) { j[3].Kind = "y" }},
		"a zone is finished before the next": {phase: plan.Phase{Limit: 5}, starts: "a@0 b@4 c@0 d@4 e@0",
			arrange: func(_ *bench, j jobs) { j[1].Zone, j[3].Zone = "west", "west" }},
		"a failure within the budget": {phase: plan.Phase{Limit: 1, Failures: 1}, starts: "a@0 b@2 c@6 d@10 e@14", ends: "a: drain",
			arrange: func(b *bench, j jobs) { failing(b, j[0], "drain") }},
		"one too many": {phase: plan.Phase{Limit: 1, Failures: 1}, starts: "a@0 b@2", ends: "b: drain",
			arrange: func(b *bench, j jobs) { failing(b, j[0], "drain"); failing(b, j[1], "drain") }},
		"a node left out keeps its place": {phase: plan.Phase{Limit: 2, Failures: 5}, starts: "a@0 b@0 c@4 d@8", ends: "d: restart",
			arrange: func(b *bench, j jobs) { failing(b, j[0], "restart"); failing(b, j[3], "restart") }},
		"a canary has no budget": {phase: plan.Phase{Limit: 2, Failures: 5}, starts: "a@0", ends: "a: drain",
			arrange: func(b *bench, j jobs) { j[0].Kind = "x"; failing(b, j[0], "drain") }},
		"nor has a job that others depend on": {phase: plan.Phase{Limit: 1, Failures: 5}, starts: "a@0", ends: "a: drain",
			arrange: func(b *bench, j jobs) { j[0].Skippable = false; failing(b, j[0], "drain") }},
		"no node starts that would end late":       {phase: plan.Phase{Limit: 1}, until: 11 * time.Second, starts: "a@0 b@4", ends: "out of time"},
		"but what was begun is finished":           {phase: plan.Phase{Limit: 5, Follows: true}, until: -time.Second, starts: "a@0 b@0 c@0 d@0 e@0"},
		"a change in the cluster opens the window": {phase: plan.Phase{Limit: 5}, full: 2 * time.Second, starts: "a@0 b@2 c@2 d@2 e@2"},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t)
			b.Desk.ApproveAll()
			for _, host := range []string{"a", "b", "c", "d", "e"} {
				tc.phase.Add(&plan.Job{Host: host, Steps: b.job(host, "").Steps, Skippable: true})
			}
			if tc.arrange != nil {
				tc.arrange(b, tc.phase.Jobs)
			}
			tc.phase.Look = fullFor(t, tc.full)
			p := &plan.Plan{Phases: []plan.Phase{tc.phase}}
			if tc.until != 0 {
				p.Until = time.Now().Add(tc.until)
			}
			if _, err := b.Run(p); b.starts() != tc.starts || (err == nil) != (tc.ends == "") || !strings.Contains(fmt.Sprint(err), tc.ends) {
				t.Errorf("%s: %s, then %v; want %s, then %s", name, b.starts(), err, tc.starts, tc.ends)
			}
		})
	}
}

// fullFor is a cluster that can spare only one node for a while.
func fullFor(t *testing.T, span time.Duration) func() (plan.Conflict, <-chan struct{}) {
	full, cancel := context.WithTimeout(t.Context(), span)
	t.Cleanup(cancel)
	return func() (plan.Conflict, <-chan struct{}) {
		why := map[bool]string{true: "full"}[full.Err() == nil]
		return func(*plan.Job, []*plan.Job) string { return why }, full.Done()
	}
}

func TestEarlyStepsRunWhileTheNodeBeforeIsOutAndAreRepeatedOnlyIfTheyFail(t *testing.T) {
	for result, want := range map[error]string{nil: "a@0 b@7 c@11 in 15s", errors.New("broken"): "a@0 b@7 in 10s"} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t)
			b.Desk.ApproveAll()
			jobs, start := []*plan.Job{b.job("a", ""), b.job("b", ""), b.job("c", "")}, time.Now()
			for i, early := range []plan.Step{pause(3, nil), pause(3, result), pause(3, nil)} {
				early.Early = true
				jobs[i].Steps = slices.Insert(jobs[i].Steps, 0, early)
			}
			err := b.run(1, jobs...)
			if got := fmt.Sprint(b.starts(), " in ", time.Since(start)); got != want || !errors.Is(err, result) {
				t.Errorf("%s, %v; want %s", got, err, want)
			}
		})
	}
}
