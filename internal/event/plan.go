package event

import "slices"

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

// PhaseAfter returns the index of the first phase of that name after the given one, or the given one if there is none.
// It looks ahead only, as a plan may repeat a name.
func (p *Plan) PhaseAfter(phase int, name string) int {
	if p == nil {
		return -1
	}
	return phase + 1 + slices.IndexFunc(p.Phases[phase+1:], func(next Phase) bool { return next.Name == name })
}
