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
	PodsChanged      Type = "pods-changed"      // Host, Step, Pods: those of a drain whose state is new
	CommandPrinted   Type = "command-output"    // Host, Step, Command: it is still running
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
	Pods      []Pod             `json:"pods,omitempty"`
	Command   *Command          `json:"command,omitempty"`
	Backup    *Backup           `json:"backup,omitempty"`
	Diagnosis *Diagnosis        `json:"diagnosis,omitempty"`
	Outcome   *Outcome          `json:"outcome,omitempty"`
}

// Validate refuses an event from outside the process that lacks its type's payload, or is out of place.
func (e Event) Validate(first bool) error {
	lacking := map[Type]bool{
		RunStarted: e.Run == nil, PreflightDone: e.Run == nil, NodeStatus: e.Node == nil, Planned: e.Plan == nil, RunFinished: e.Outcome == nil,
		BackedUp: e.Backup == nil, CommandRan: e.Command == nil, CommandPrinted: e.Command == nil,
		Asked: e.Question == nil || (e.Question.Kind == AskStep && e.Question.Step == nil),
	}
	if lacking[e.Type] || first != (e.Type == RunStarted) {
		return fmt.Errorf("the %q event is incomplete or out of place", e.Type)
	}
	return nil
}
