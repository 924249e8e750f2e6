// Package event is the only link between a run and its front ends: events go out, commands come in.
package event

import (
	"fmt"
	"time"

	"nodelift/internal/finding"
)

// Type names what happened. Each constant lists the payload that comes with it.
type Type string

const (
	RunStarted       Type = "run-started"       // Run; always first
	PreflightStarted Type = "preflight-started" // earlier findings and plans are void
	HostChecked      Type = "host-checked"      // Host, Findings: replaces that host's so far; Message once they are all in
	PreflightDone    Type = "preflight-done"    // Run with its versions, Findings: replaces all
	NodeStatus       Type = "node-status"       // Host, Node; whenever the API shows a change
	Planned          Type = "plan"              // Plan
	Asked            Type = "question"          // Question; one is open at a time
	Answered         Type = "answer"            // closes the open question
	PhaseStarted     Type = "phase-started"     // Message is the phase's name
	HostStarted      Type = "host-started"      // Host
	StepStarted      Type = "step-started"      // Host, Step
	StepWaiting      Type = "step-waiting"      // Host, Step, Wait; Message is what is still missing
	CommandRan       Type = "command"           // Host, Step, Command: it has ended
	BackedUp         Type = "backup"            // Host, Backup: the step under way has kept a copy
	StepDone         Type = "step-done"         // Host, Step
	StepSkipped      Type = "step-skipped"      // Host, Step: nothing was left to do
	StepFailed       Type = "step-failed"       // Host, Step, Diagnosis if there is one; Message has both
	HostDone         Type = "host-done"         // Host: its job in this phase succeeded
	Note             Type = "note"              // Host and Step if it concerns one
	Stopping         Type = "stopping"          // nothing new starts from here on
	RunFinished      Type = "run-finished"      // Outcome; always last
)

// Event is one thing that happened. Its text is safe to print: see Log.
type Event struct {
	Time    time.Time `json:"time"`
	Type    Type      `json:"type"`
	Host    string    `json:"host"`
	Step    string    `json:"step"`
	Message string    `json:"message"`

	Run       *Run              `json:"run,omitempty"`
	Findings  []finding.Finding `json:"findings,omitempty"`
	Node      *Node             `json:"node,omitempty"`
	Plan      *Plan             `json:"plan,omitempty"`
	Question  *Question         `json:"question,omitempty"`
	Wait      *Wait             `json:"wait,omitempty"`
	Command   *Command          `json:"command,omitempty"`
	Backup    *Backup           `json:"backup,omitempty"`
	Diagnosis *Diagnosis        `json:"diagnosis,omitempty"`
	Outcome   *Outcome          `json:"outcome,omitempty"`
}

// Validate refuses an event from outside the process that lacks its type's payload, or is out of place.
func (e Event) Validate(first bool) error {
	lacking := map[Type]bool{
		RunStarted: e.Run == nil, PreflightDone: e.Run == nil, NodeStatus: e.Node == nil, Planned: e.Plan == nil, RunFinished: e.Outcome == nil,
		BackedUp: e.Backup == nil, CommandRan: e.Command == nil,
		Asked: e.Question == nil || (e.Question.Kind == AskStep && e.Question.Step == nil),
	}
	if lacking[e.Type] || first != (e.Type == RunStarted) {
		return fmt.Errorf("the %q event is incomplete or out of place", e.Type)
	}
	return nil
}

// Command is a script that changed a host, and the end of what it printed.
type Command struct {
	Script   string `json:"script"`
	Output   string `json:"output"`
	ExitCode int    `json:"exit_code"`
}

// Backup is where a host keeps what a file held before the run changed it.
type Backup struct {
	File string `json:"file"`
	Copy string `json:"copy"`
}

// Run says what is being done to which cluster.
type Run struct {
	ID        string `json:"id"`
	Operation string `json:"operation"` // "upgrade", "roll", "fix" or "rollback"
	Cluster   string `json:"cluster"`   // the first control-plane host, or the inventory's name
	Platform  string `json:"platform"`
	From      string `json:"from"` // empty until the hosts have answered
	To        string `json:"to"`
	Hosts     []Host `json:"hosts"`
	// Checks lists the ids of the checks that every host gets, in order.
	Checks []string `json:"checks"`
}

// Host is an inventory host that the run covers.
type Host struct {
	Name string `json:"name"`
	Role string `json:"role"`
	// IsNode is false for hosts that run no kubelet, such as load balancers.
	IsNode bool `json:"is_node"`
	// LeftOut is true once the operator has taken the host out of the run.
	LeftOut bool `json:"left_out,omitempty"`
}

// Node is a host's state as the API server shows it.
type Node struct {
	Name     string `json:"name"`
	Version  string `json:"version"` // the platform's release, such as 3.9 or 1.33.4
	Ready    bool   `json:"ready"`
	Cordoned bool   `json:"cordoned"`
}

// Wait describes a condition that a step is waiting for.
type Wait struct {
	For      string    `json:"for"`
	Since    time.Time `json:"since"`
	Deadline time.Time `json:"deadline"`
}

func (n Node) String() string {
	state := "NotReady"
	if n.Ready {
		state = "Ready"
	}
	if n.Cordoned {
		state += ", cordoned"
	}
	return n.Version + ", " + state
}
