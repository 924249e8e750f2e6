package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/engine"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/lock"
	"nodelift/internal/plan"
	"nodelift/internal/preflight"
	"nodelift/internal/words"
)

// watchTimeout bounds the wait for the watch at the end. A slow watch is no failure.
const watchTimeout = 5 * time.Second

// recaps holds where the run has left each host that a plan had work for.
type recaps map[string]*event.Recap

func (all recaps) record(p *plan.Plan, results []engine.JobResult) {
	lastJob := map[string]*plan.Job{}
	for job := range p.Jobs() {
		if !job.ReadOnly {
			lastJob[job.Host] = job
			all[job.Host] = &event.Recap{Host: job.Host, State: event.HostNotStarted}
		}
	}
	for _, result := range results {
		recap := event.Recap{Host: result.Job.Host, State: event.HostStopped, Took: result.Took}
		if earlier := all[recap.Host]; earlier != nil {
			recap.Took += earlier.Took
		}
		switch failure, failed := errors.AsType[*engine.StepError](result.Err); {
		case failed:
			firstLine, _, _ := strings.Cut(failure.Err.Error(), "\n")
			recap.State, recap.Detail = event.HostFailed, failure.Step+": "+firstLine
		case result.Job == lastJob[recap.Host] && result.Err == nil:
			recap.State = event.HostFinished
		case result.Shared || !result.Began:
			continue
		}
		all[recap.Host] = &recap
	}
}

func (all recaps) count(state event.HostState) int {
	n := 0
	for _, recap := range all {
		if recap.State == state {
			n++
		}
	}
	return n
}

// conclude says where things stand and how to continue.
func (s *Session) conclude(r *review, err error) (string, event.Outcome) {
	s.closeNodes()
	outcome := event.Outcome{Result: event.Failed, Changed: len(s.recaps) > s.recaps.count(event.HostNotStarted)}
	standing := "Nothing was changed."
	if len(s.recaps) > 0 {
		var cordoned []string
		outcome.Hosts, cordoned = s.recap(r.in)
		outcome.Next = "Run the same command again: it continues where the cluster stands."
		standing = fmt.Sprintf("%d of %s done.", s.recaps.count(event.HostFinished), words.Count(len(s.recaps), "host"))
		if failed := s.recaps.count(event.HostFailed); failed > 1 {
			standing += fmt.Sprintf(" %d failed.", failed)
		}
		if len(cordoned) > 0 {
			standing += " Left cordoned: " + words.List(cordoned, 10) + "."
		} else {
			standing += " No node is left cordoned."
		}
	}
	_, busy := errors.AsType[*lock.HeldError](err)
	failure, stepFailed := errors.AsType[*engine.StepError](err)
	switch {
	case err == nil:
		outcome.Result, outcome.Next = event.Succeeded, ""
		return s.success(r), outcome
	case errors.Is(err, errBlocked):
		outcome.Result = event.Blocked
		return fmt.Sprintf("Preflight found %s. %s", words.Count(finding.Count(r.findings, finding.Blocker), "blocker"), standing), outcome
	case errors.Is(err, errNeedsConsent):
		outcome.Result, outcome.Next = event.NeedsConsent, "To carry out this plan, run again with --yes."
		return "There is no terminal to ask for consent on. " + standing, outcome
	case errors.Is(err, engine.ErrStopped), errors.Is(err, context.Canceled):
		outcome.Result = event.Stopped
		return "Stopped. " + standing, outcome
	case errors.Is(err, engine.ErrOutOfTime):
		outcome.Result, outcome.Next = event.OutOfTime, "Run the command again with a later --until, or none: it continues where the cluster stands."
		return fmt.Sprintf("The next node was not expected to finish by %s. %s", &s.config.Rollout.Until, standing), outcome
	case errors.Is(err, errNoMatch) && !outcome.Changed:
		outcome.Result = event.BadInput
	case busy && !outcome.Changed:
		outcome.Result, outcome.Next = event.Busy, fmt.Sprintf("Wait for it to end. If it has died, its lock expires within %s.", lock.Expiry)
	case stepFailed:
		outcome.Next = "Mend the cause, then run the same command again: it continues where the cluster stands."
		if d := failure.Diagnosis; d != nil && d.WayBack != "" {
			outcome.Next += "\n" + d.WayBack
		}
		return fmt.Sprintf("The step %s failed on %s: %s\n%s", failure.Step, failure.Host, failure.Report(), standing), outcome
	}
	return fmt.Sprintf("Cannot go on: %v. %s", err, standing), outcome
}

// closeNodes first lets the watch see the run's last uncordon, or the node would be shown as cordoned for good.
func (s *Session) closeNodes() {
	if s.api != nil {
		ctx, cancel := context.WithTimeout(s.Desk.Alive, watchTimeout)
		defer cancel()
		s.api.mirror.CatchUp(ctx)
	}
	s.nodes.close()
}

func (s *Session) success(r *review) string {
	done := words.Count(s.recaps.count(event.HostFinished), "node")
	switch {
	case s.config.Mode == Check:
		return "Nothing blocks the upgrade to " + r.in.Final().String() + "."
	case r.in.Operation == preflight.Fix && len(s.recaps) == 0:
		return "There is nothing that nodelift can fix. Nothing was changed."
	case r.in.Operation == preflight.Fix:
		return "Fixed " + done + ", and checked again."
	case len(s.recaps) == 0 && r.plan.Empty():
		return "Nothing to do: every selected node is at " + r.in.Target.String() + "."
	case s.config.Mode == Plan:
		return "Nothing blocks this plan. Nothing was changed."
	case r.in.Operation == preflight.Rollback:
		return "Rolled " + s.config.RollbackHost + " back to " + r.in.Target.String() + "."
	case r.in.Operation == preflight.Roll:
		return "Rolled " + done + "."
	}
	return "Upgraded " + done + " to " + r.in.Target.String() + "."
}

// recap returns a line for each selected host, and the hosts that are left under the run's cordon.
func (s *Session) recap(in *preflight.Input) (lines []event.Recap, cordoned []string) {
	for _, h := range in.Hosts {
		if !h.Selected {
			continue
		}
		line := event.Recap{Host: h.Name, State: event.HostUnchanged}
		if recap := s.recaps[h.Name]; recap != nil {
			line = *recap
		}
		if h.Node != nil {
			node := s.latestNode(h.Node, line.State)
			line.Version = s.layout.Running(node).String()
			if line.State != event.HostFinished && facts.MarkOf(node) != nil {
				cordoned = append(cordoned, h.Name)
			}
		}
		lines = append(lines, line)
	}
	return lines, cordoned
}

// latestNode asks the server about a node whose job ended early, as an undone cordon may not have reached the mirror.
func (s *Session) latestNode(known *corev1.Node, state event.HostState) *corev1.Node {
	if state == event.HostFailed || state == event.HostStopped {
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		if node, err := s.api.client.Node(ctx, known.Name); err == nil {
			return node
		}
	}
	mirrored, _ := s.api.mirror.Node(known.Name)
	return cmp.Or(mirrored, known)
}
