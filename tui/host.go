package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/finding"
)

// host is one row of the tables. The cluster has one too, and so has each check in the list of checks.
type host struct {
	event.Host
	number   int // its place in the inventory, from 1
	node     *event.Node
	findings []finding.Finding // worst first
	steps    []*step           // of all its jobs, in order
	notes    []string
	inHand   bool // its job has started and is not done
	// heldBack is the run's latest word on why the job has not started.
	heldBack string
	// before is the version that it ran when the work began.
	before string
	// searched is the text that a search looks at, once one has.
	searched string
}

func (h *host) label() string { return cmp.Or(h.Name, "(cluster)") }

// setFindings puts a cause before the checks that it kept from looking.
func (h *host) setFindings(findings []finding.Finding) {
	h.searched = ""
	h.findings = slices.SortedStableFunc(slices.Values(findings), moreUrgentFirst)
}

func moreUrgentFirst(a, b finding.Finding) int { return urgency(b) - urgency(a) }

func urgency(f finding.Finding) int {
	if f.Unchecked {
		return 1
	}
	return 2 * f.Severity.Rank()
}

// matches looks for every term in the name, the role and the findings other than passes.
func (h *host) matches(terms []string) bool {
	if h.searched == "" {
		texts := []string{h.label(), h.Role}
		for _, f := range h.findings {
			if urgency(f) > 0 {
				texts = append(texts, f.Host, f.Check, findingMark(f).word, f.Summary)
			}
		}
		h.searched = strings.ToLower(strings.Join(texts, "\n"))
	}
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(h.searched, term) })
}

func (h *host) needsAttention(inRun bool) bool {
	if !inRun {
		return slices.ContainsFunc(h.findings, func(f finding.Finding) bool { return f.Severity.Rank() >= finding.Warning.Rank() })
	}
	s := h.current()
	return h.inHand || s != nil && s.status != stepPending || h.node != nil && (h.node.Cordoned || !h.node.Ready)
}

func worseFirst(a, b *host) int {
	worst := func(h *host) int {
		if len(h.findings) == 0 {
			return -1
		}
		return urgency(h.findings[0])
	}
	return cmp.Or(worst(b)-worst(a), a.number-b.number)
}

func (h *host) addJob(phase int, job event.Job) {
	for _, planned := range job.Steps {
		h.steps = append(h.steps, &step{Step: planned, phase: phase})
	}
}

func (h *host) step(phase int, id string) *step {
	return h.find(func(s *step) bool { return s.phase == phase && s.ID == id })
}

// current is the step that runs or has failed, else the next one, and nil when all are over.
func (h *host) current() *step {
	return cmp.Or(
		h.find((*step).atWork),
		h.find(func(s *step) bool { return s.status == stepFailed }),
		h.find(func(s *step) bool { return !s.over() }),
	)
}

// busy includes the moments between steps, in which the run looks at what is left to do.
func (h *host) busy() bool {
	s := h.current()
	return s != nil && (s.atWork() || h.inHand && s.status == stepPending)
}

func (h *host) abandon(at time.Time) {
	h.inHand = false
	if s := h.current(); s != nil && s.status == stepRunning {
		s.end(stepAbandoned, at, "")
	}
}

func (h *host) find(match func(*step) bool) *step {
	if i := slices.IndexFunc(h.steps, match); i >= 0 {
		return h.steps[i]
	}
	return nil
}
