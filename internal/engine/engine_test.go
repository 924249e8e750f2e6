package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
)

// bench is an engine whose steps only take time and leave a trace.
type bench struct {
	*Engine
	mu    sync.Mutex
	trace []string
}

func newBench(t *testing.T) *bench {
	log := event.NewLog(event.NewScrubber(nil))
	return &bench{Engine: &Engine{Log: log, Desk: NewDesk(t.Context(), log), Checkpoint: func(context.Context) error { return nil }}}
}

func (b *bench) note(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trace = append(b.trace, text)
}

// job has a cordon that can be undone, a drain that can be cut short, a restart that commits, and an uncordon.
func (b *bench) job(host, failingStep string) *plan.Job {
	job := &plan.Job{Host: host}
	for _, id := range []string{"cordon", "drain", "restart", "uncordon"} {
		job.Steps = append(job.Steps, plan.Step{
			Step: event.Step{ID: id, What: id}, Cancelable: id == "drain", Commits: id == "restart",
			Do: func(ctx context.Context, _ wait.Reporter) error {
				select {
				case <-time.After(time.Second):
				case <-ctx.Done():
					return ctx.Err()
				}
				if id == failingStep {
					return errors.New("broken")
				}
				b.note(host + ":" + id)
				return nil
			},
		})
	}
	job.Steps[0].Undo = func(context.Context, wait.Reporter) error { b.note(host + ":undo"); return nil }
	return job
}

func (b *bench) run(limit int, jobs ...*plan.Job) error {
	_, err := b.Run(&plan.Plan{Phases: []plan.Phase{{Limit: limit, Jobs: jobs}}})
	return err
}

func (b *bench) traced(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(b.trace, " "); got != want {
		t.Errorf("ran  %s\nwant %s", got, want)
	}
}

// answer replies to the open question, which must concern the given host and step.
func (b *bench) answer(t *testing.T, about string, choice event.Choice) {
	t.Helper()
	time.Sleep(time.Minute)
	events := b.Log.Since(0)
	open := events[len(events)-1]
	if open.Type != event.Asked || open.Host+":"+open.Step != about {
		t.Fatalf("the latest event is %+v, want a question about %s", open, about)
	}
	b.Desk.Answer(open.Question.ID-1, event.Answer{Choice: event.ChooseAll}) // a late reply to an earlier question
	b.Desk.Answer(open.Question.ID, event.Answer{Choice: choice})
}

func TestAFailureIsUndoneOnlyBeforeTheJobCommitsAndStartsNoOtherJob(t *testing.T) {
	for failing, want := range map[string]string{"drain": "a:cordon a:undo", "restart": "a:cordon a:drain"} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t)
			b.Desk.ApproveAll()
			if failure, ok := errors.AsType[*StepError](b.run(1, b.job("a", failing), b.job("b", ""))); !ok || failure.Step != failing {
				t.Errorf("the failure is %v", failure)
			}
			b.traced(t, want)
		})
	}
}

func TestStoppingBringsTheNodeInHandToASafePoint(t *testing.T) {
	for _, tc := range []struct {
		after time.Duration
		times int
		want  string
	}{
		{1500 * time.Millisecond, 1, "a:cordon a:undo"},
		{2500 * time.Millisecond, 1, "a:cordon a:drain a:restart a:uncordon"},
		{2500 * time.Millisecond, 2, "a:cordon a:drain"},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t)
			b.Desk.ApproveAll()
			for range tc.times {
				time.AfterFunc(tc.after, b.Desk.Stop)
			}
			if err := b.run(1, b.job("a", ""), b.job("b", "")); !errors.Is(err, ErrStopped) {
				t.Error(err)
			}
			b.traced(t, tc.want)
		})
	}
}

func TestAStopDoesNotCutShortAJobThatHasCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.Desk.ApproveAll()
		job := b.job("a", "")
		job.Steps[0].Commits = true
		time.AfterFunc(1500*time.Millisecond, b.Desk.Stop)
		if err := b.run(1, job); err != nil {
			t.Error(err)
		}
		b.traced(t, "a:cordon a:drain a:restart a:uncordon")
	})
}

func TestEachApprovalReachesAsFarAsItSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		done := make(chan error)
		go func() { done <- b.run(3, b.job("a", ""), b.job("b", ""), b.job("c", "")) }()
		b.answer(t, "a:cordon", event.ChooseStep)
		b.answer(t, "a:drain", event.ChooseNode)
		time.Sleep(time.Minute)
		b.mu.Lock()
		b.traced(t, "a:cordon a:drain a:restart a:uncordon")
		b.mu.Unlock()
		b.answer(t, "b:cordon", event.ChooseAll)
		start := time.Now()
		if err := <-done; err != nil || time.Since(start) != 4*time.Second {
			t.Errorf("%v after %s; the rest should have gone side by side", err, time.Since(start))
		}
	})
}

func TestAStepByStepRunThatLosesItsOperatorFinishesTheNodeInHandAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		done := make(chan error)
		go func() { done <- b.run(1, b.job("a", ""), b.job("b", "")) }()
		b.answer(t, "a:cordon", event.ChooseStep)
		time.Sleep(time.Minute)
		b.Desk.Unattended()
		if err := <-done; !errors.Is(err, ErrStopped) {
			t.Error(err)
		}
		b.traced(t, "a:cordon a:drain a:restart a:uncordon")
	})
}

func TestAFailedWaitCanBeExtendedAndAWorkerSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.Guided = true
		b.Desk.ApproveAll()
		slow, broken := b.job("a", ""), b.job("b", "drain")
		slow.Steps[1].Do = func(ctx context.Context, report wait.Reporter) error {
			start := time.Now()
			return wait.Until(ctx, report, wait.Condition{Timeout: 10 * time.Second, Probe: func(context.Context) (string, error) {
				return map[bool]string{true: "not yet"}[time.Since(start) < 15*time.Second], nil
			}})
		}
		broken.Skippable = true
		done := make(chan error)
		go func() { done <- b.run(1, slow, broken, b.job("c", "")) }()
		b.answer(t, "a:drain", event.ChooseRetry)
		b.answer(t, "a:drain", event.ChooseExtend)
		b.answer(t, "b:drain", event.ChooseSkip)
		if failure, ok := errors.AsType[*StepError](<-done); !ok || failure.Host != "b" || !failure.Skipped {
			t.Errorf("the run ended with %v", failure)
		}
		b.traced(t, "a:cordon a:restart a:uncordon b:cordon b:undo c:cordon c:drain c:restart c:uncordon")
	})
}

type linkDown struct{}

func (linkDown) Error() string { return "link down" }
func (linkDown) MayPass() bool { return true }

func TestTheProbeDecidesAboutSkippingRepeatingAndSuccess(t *testing.T) {
	for name, tc := range map[string]struct {
		doneAtFirst, works bool
		reply              error
		runs               int
		last               event.Type
	}{
		"done already":              {doneAtFirst: true, last: event.StepSkipped},
		"no effect":                 {runs: 1, last: event.StepFailed},
		"took effect, reply lost":   {works: true, reply: linkDown{}, runs: 1, last: event.StepDone},
		"took effect, but an error": {works: true, reply: errors.New("no"), runs: 1, last: event.StepFailed},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, done, runs := newBench(t), tc.doneAtFirst, 0
			b.Desk.ApproveAll()
			_ = b.run(1, &plan.Job{Steps: []plan.Step{{
				Step:  event.Step{ID: "step"},
				Probe: func(context.Context) (string, error) { return map[bool]string{false: "left"}[done], nil },
				Do:    func(context.Context, wait.Reporter) error { runs++; done = tc.works; return tc.reply },
			}}})
			steps := slices.DeleteFunc(slices.Clone(b.Log.Since(0)), func(e event.Event) bool { return e.Step == "" })
			if last := steps[len(steps)-1].Type; runs != tc.runs || last != tc.last {
				t.Errorf("%s: ran %d times, and ended with %s", name, runs, last)
			}
		})
	}
}

func TestNoChangeStartsWithoutItsCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.Desk.ApproveAll()
		b.Checkpoint = func(context.Context) error { return errors.New("disk full") }
		if err := b.run(1, b.job("a", "")); err == nil || slices.Contains(b.trace, "a:cordon") {
			t.Error(err, b.trace)
		}
	})
}

func TestALongWaitSpeaksAtLeastEveryThirtySecondsAndEndsAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.Desk.ApproveAll()
		err := b.run(1, &plan.Job{Host: "a", Steps: []plan.Step{{Step: event.Step{ID: "wait", What: "wait"}, Do: func(ctx context.Context, report wait.Reporter) error {
			time.Sleep(2 * time.Minute)
			return wait.Until(ctx, report, wait.Condition{For: "the file", Timeout: 10 * time.Minute, Probe: func(context.Context) (string, error) { return "it is missing", nil }})
		}}}})
		if want := "a: wait failed: gave up after 10m0s waiting for the file: it is missing"; fmt.Sprint(err) != want {
			t.Errorf("%v, want %s", err, want)
		}
		events := b.Log.Since(0)
		for i := 1; i < len(events); i++ {
			if silence := events[i].Time.Sub(events[i-1].Time); silence > 30*time.Second {
				t.Fatalf("%s of silence before %+v", silence, events[i])
			}
		}
	})
}
