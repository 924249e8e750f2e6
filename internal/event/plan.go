package event

// Plan is every step on every host, in order, as shown to the operator.
type Plan struct {
	Notes  []string `json:"notes"`
	Phases []Phase  `json:"phases"`
	// Later lists the versions still to come after this plan. Each gets a preflight and a plan of its own.
	Later []string `json:"later,omitempty"`
}

// Phase is a set of jobs that all finish before the next phase starts.
type Phase struct {
	Name string `json:"name"`
	// Order says in words how many of its hosts go at once.
	Order string `json:"order"`
	Jobs  []Job  `json:"jobs"`
}

// Job is one host's steps within a phase. A host may have a job in several phases.
type Job struct {
	Host  string `json:"host"`
	Steps []Step `json:"steps"`
}

// Step says what will be done and why. Its ID is unique within a job.
type Step struct {
	ID   string `json:"id"`
	What string `json:"what"`
	Why  string `json:"why"`
	Diff string `json:"diff,omitempty"` // unified
}
