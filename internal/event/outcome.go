package event

import "time"

// Result is how a run ended.
type Result string

const (
	Succeeded    Result = "succeeded" // or nothing blocks, or nothing was left to do
	Failed       Result = "failed"
	Blocked      Result = "blocked"       // by preflight
	NeedsConsent Result = "needs-consent" // nobody to ask, and no --yes
	BadInput     Result = "bad-input"     // a flag that only the cluster could show to be wrong
	Busy         Result = "busy"          // another run holds the cluster
	Died         Result = "died"          // only a journal's reader can say so
	Stopped      Result = "stopped"       // by the operator or a signal
	OutOfTime    Result = "out-of-time"   // nodes are left, and none would have finished by --until
)

// Outcome closes a run. The event's message says where things stand.
type Outcome struct {
	Result Result `json:"result"`
	// Changed is false when no step ever started.
	Changed bool `json:"changed"`
	// Next says how to continue, if anything is left.
	Next    string  `json:"next,omitempty"`
	Journal string  `json:"journal,omitempty"`
	Hosts   []Recap `json:"hosts,omitempty"`
}

// HostState is where a run left a host.
type HostState string

const (
	HostFinished   HostState = "done"
	HostUnchanged  HostState = "unchanged" // the plan had nothing for it
	HostNotStarted HostState = "not-started"
	HostFailed     HostState = "failed"
	HostStopped    HostState = "stopped" // begun but not finished
)

// Recap is one host's line in the closing summary.
type Recap struct {
	Host    string    `json:"host"`
	State   HostState `json:"state"`
	Version string    `json:"version,omitempty"`
	// Took is the time of the host's own job, without the preparation that all hosts share.
	Took   time.Duration `json:"took_ns"`
	Detail string        `json:"detail,omitempty"`
}
