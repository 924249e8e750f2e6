// Package report turns a run's events into its record for a change ticket, as Markdown or as one HTML file.
// What commands printed is left out: only the private journal holds that.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/timeline"
)

// Report is what a run found, did and left.
type Report struct {
	// Run has the first version that the run saw and the last that it aimed for.
	Run            event.Run
	Started, Ended time.Time
	// Result is "running" until the run has ended.
	Result, Verdict, Next string
	Hosts                 []*Host
	Rounds                []*Round

	timeline timeline.Timeline
	hosts    map[string]*Host
}

// Host is one host before and after.
type Host struct {
	event.Host
	Before, After *event.Node
	State         event.HostState
	timeline.Lane
}

// Of folds a run's events, of which there is at least the first.
func Of(events []event.Event) *Report {
	r := &Report{Run: *events[0].Run, Started: events[0].Time, Result: "running", hosts: map[string]*Host{}}
	for _, h := range r.Run.Hosts {
		r.hosts[h.Name] = &Host{Host: h}
		r.Hosts = append(r.Hosts, r.hosts[h.Name])
	}
	for _, e := range events {
		r.Ended = e.Time
		r.timeline.Apply(e)
		r.apply(e)
	}
	for _, h := range r.Hosts {
		if h.Lane = r.timeline.Lane(h.Name); h.LeftOut {
			h.State = "left out"
		}
	}
	for _, round := range r.Rounds {
		slices.SortStableFunc(round.Logs, func(a, b *HostLog) int { return a.last().Began.Compare(b.last().Began) })
	}
	if len(r.Rounds) > 0 {
		r.Run.From = r.Rounds[0].Run.From
	}
	return r
}

func (r *Report) apply(e event.Event) {
	switch h := r.hosts[e.Host]; {
	case e.Type == event.PreflightDone:
		// A preflight that was only repeated says nothing that the next does not.
		r.Rounds = append(slices.DeleteFunc(r.Rounds, func(round *Round) bool { return !round.Began }), newRound(e))
		for _, described := range e.Run.Hosts {
			if h := r.hosts[described.Name]; h != nil {
				h.LeftOut = described.LeftOut
			}
		}
		r.Run.To = cmp.Or(e.Run.To, r.Run.To)
	case e.Type == event.NodeStatus && h != nil:
		if h.After = e.Node; h.Before == nil || r.timeline.Start.IsZero() {
			h.Before = e.Node
		}
	case e.Type == event.RunFinished:
		r.Result, r.Verdict, r.Next = string(e.Outcome.Result), e.Message, e.Outcome.Next
		for _, recap := range e.Outcome.Hosts {
			if h := r.hosts[recap.Host]; h != nil {
				h.State = recap.State
			}
		}
	case len(r.Rounds) > 0:
		r.Rounds[len(r.Rounds)-1].apply(e)
	}
}

// Title says what was done to which cluster.
func (r *Report) Title() string { return title(r.Run, " of "+r.Run.Cluster) }

func title(run event.Run, object string) string {
	text := cmp.Or(run.Operation, "run")
	text = strings.ToUpper(text[:1]) + text[1:] + object
	if run.To == "" || run.From == "" || run.From == run.To || run.Operation == "fix" {
		return text
	}
	return text + " from " + run.From + " to " + run.To
}

// Lanes returns the hosts that have something on the timeline, in the order in which they left service.
func (r *Report) Lanes() []*Host {
	left := func(h *Host) time.Time {
		if len(h.Outages) == 0 {
			return r.Ended
		}
		return h.Outages[len(h.Outages)-1].From // any node may blip earlier, while the only API server restarts
	}
	hosts := slices.DeleteFunc(slices.Clone(r.Hosts), func(h *Host) bool { return len(h.Work)+len(h.Outages) == 0 })
	slices.SortStableFunc(hosts, func(a, b *Host) int { return left(a).Compare(left(b)) })
	return hosts
}
