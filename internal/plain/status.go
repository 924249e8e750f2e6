package plain

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/words"
)

// Status is where a run stands, or stood when it ended.
type Status struct {
	Run *event.Run `json:"run"`
	// State is "running", or the run's result.
	State   string    `json:"state"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Phase   string    `json:"phase,omitempty"`
	// Left is the estimated time left of the plan under way, and Later the versions after that plan's.
	Left  *time.Duration `json:"left_ns,omitempty"`
	Later []string       `json:"later,omitempty"`
	Hosts []*HostStatus  `json:"hosts"`
	// Message is the open question, or the run's closing words.
	Message string `json:"message,omitempty"`
}

// HostStatus is where one host stands in a run.
type HostStatus struct {
	Host  string          `json:"host"`
	State event.HostState `json:"state"`
	Node  *event.Node     `json:"node,omitempty"`
	// Step is the one under way or failed, and Message its latest word.
	Step    string `json:"step,omitempty"`
	Message string `json:"message,omitempty"`

	jobsLeft int
}

const hostInHand event.HostState = "in-hand"

// StatusOf folds a run's events, of which there is at least the first.
func StatusOf(events []event.Event, now time.Time) *Status {
	s := &Status{Run: events[0].Run, State: "running", Started: events[0].Time}
	hosts := map[string]*HostStatus{}
	for _, h := range s.Run.Hosts {
		hosts[h.Name] = &HostStatus{Host: h.Name, State: event.HostUnchanged}
		s.Hosts = append(s.Hosts, hosts[h.Name])
	}
	var estimate event.Estimate
	for _, e := range events {
		s.Updated = e.Time
		estimate.Add(e)
		if h := hosts[e.Host]; h != nil {
			h.apply(e)
		}
		s.apply(e, hosts)
	}
	if left, known := estimate.Left(now); known {
		s.Left = &left
	}
	return s
}

func (s *Status) apply(e event.Event, hosts map[string]*HostStatus) {
	switch e.Type {
	case event.PreflightDone:
		s.Run, s.Later = e.Run, nil
	case event.Planned:
		s.Later = e.Plan.Later
		for _, h := range hosts {
			if h.jobsLeft = 0; h.State == event.HostNotStarted { // the earlier plan is void
				h.State = event.HostUnchanged
			}
		}
		for _, phase := range e.Plan.Phases {
			for _, job := range phase.Jobs {
				if h := hosts[job.Host]; h != nil {
					h.State, h.jobsLeft = event.HostNotStarted, h.jobsLeft+1
				}
			}
		}
	case event.PhaseStarted:
		s.Phase = e.Message
	case event.Asked:
		s.Message = "Waiting for its operator: " + e.Message
	case event.Answered:
		s.Message = ""
	case event.RunFinished:
		s.State, s.Message = string(e.Outcome.Result), closing(e)
		for _, recap := range e.Outcome.Hosts {
			if h := hosts[recap.Host]; h != nil {
				h.State = recap.State
			}
		}
	}
}

func (h *HostStatus) apply(e event.Event) {
	switch e.Type {
	case event.NodeStatus:
		h.Node = e.Node
	case event.StepStarted:
		h.State, h.Step, h.Message = hostInHand, e.Step, e.Message
	case event.StepWaiting:
		h.Step, h.Message = e.Step, waiting(e)
	case event.StepFailed:
		h.State, h.Step, h.Message = event.HostFailed, e.Step, e.Message
	case event.HostDone:
		h.State, h.Step, h.Message = event.HostNotStarted, "", ""
		if h.jobsLeft--; h.jobsLeft == 0 {
			h.State = event.HostFinished
		}
	}
}

// WriteJSON writes the status as one object.
func (s *Status) WriteJSON(w io.Writer) { writeJSON(w, s, "  ") }

// WriteText writes the status for people.
func (s *Status) WriteText(w io.Writer) {
	fmt.Fprintf(w, "Run %s: %s of %s%s\n", s.Run.ID, s.Run.Operation, s.Run.Cluster, versions(s.Run))
	fmt.Fprintf(w, "State: %s. Phase: %s. Started %s, last heard from %s.\n", s.State, cmp.Or(s.Phase, "none yet"), s.Started.Local().Format(time.DateTime), s.Updated.Local().Format(time.DateTime))
	if s.Left != nil {
		fmt.Fprintf(w, "Time left of this plan: %s.\n", words.Roughly(*s.Left))
	}
	if len(s.Later) > 0 {
		fmt.Fprintf(w, "After this plan: %s.\n", strings.Join(s.Later, ", then "))
	}
	fmt.Fprintln(w)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tSTATE\tNODE\tSTEP")
	for _, h := range s.Hosts {
		node, step := "-", "-"
		if h.Node != nil {
			node = h.Node.String()
		}
		if firstLine, _, _ := strings.Cut(h.Message, "\n"); h.Step != "" {
			step = h.Step + ": " + firstLine
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", h.Host, h.State, node, step)
	}
	_ = table.Flush()
	if s.Message != "" {
		fmt.Fprintf(w, "\n%s\n", s.Message)
	}
}
