package event

import (
	"fmt"
	"time"
)

// Command is a script that changes a host, and the end of what it printed.
type Command struct {
	Script   string `json:"script"`
	Output   string `json:"output"`
	ExitCode int    `json:"exit_code"`
	// Running marks news of a command that has not ended. Output is then the lines since the last news,
	// and only the first has the Script.
	Running bool `json:"running,omitempty"`
}

// Event tells of the command as part of a step.
func (c Command) Event(host, step string) Event {
	if c.Running {
		return Event{Type: CommandPrinted, Host: host, Step: step, Command: &c}
	}
	return Event{Type: CommandRan, Host: host, Step: step, Message: fmt.Sprintf("exit status %d", c.ExitCode), Command: &c}
}

// Pod is one that a drain waits for.
type Pod struct {
	Ref string `json:"ref"` // namespace/name
	// State is a sentence on why the pod is still there, and empty once it has gone.
	State string `json:"state"`
	// Stopping is false while something keeps it from being evicted.
	Stopping bool `json:"stopping,omitempty"`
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

// Wait describes a condition that a step is waiting for.
type Wait struct {
	For      string    `json:"for"`
	Since    time.Time `json:"since"`
	Deadline time.Time `json:"deadline"`
}
