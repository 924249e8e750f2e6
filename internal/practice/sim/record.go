package sim

import (
	"fmt"
	"slices"
	"sync"
)

// Outage is a reason why a node is out of service.
type Outage uint8

// The reasons, which can hold together.
const (
	Cordoned Outage = 1 << iota
	KubeletDown
)

// Record is what was done to the cluster, and what harm came of it.
type Record struct {
	mu         sync.Mutex
	changes    []string
	violations []string
	outages    map[string]Outage
	peak       int
}

// Changef notes a change made on a host, or through "api".
func (r *Record) Changef(where, format string, args ...any) {
	r.add(&r.changes, where, format, args)
}

// Violationf notes harm, or something that the cluster refused to do.
func (r *Record) Violationf(where, format string, args ...any) {
	r.add(&r.violations, where, format, args)
}

func (r *Record) add(list *[]string, where, format string, args []any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, where+": "+fmt.Sprintf(format, args...))
}

// SetOutage notes that a reason for a node to be out of service holds or has ended.
func (r *Record) SetOutage(node string, why Outage, holds bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outages == nil {
		r.outages = map[string]Outage{}
	}
	if holds {
		r.outages[node] |= why
	} else if r.outages[node] &^= why; r.outages[node] == 0 {
		delete(r.outages, node)
	}
	r.peak = max(r.peak, len(r.outages))
}

// Changes returns the changes in order.
func (r *Record) Changes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.changes)
}

// Violations returns the harm in order.
func (r *Record) Violations() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.violations)
}

// PeakUnavailable returns the most nodes that were out of service at once.
func (r *Record) PeakUnavailable() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.peak
}
