package event

import "time"

// recentEnds is how many of the latest nodes show how many go at once.
const recentEnds = 10

// Estimate works out the time left from a run's events, and from nothing else. The zero value is ready.
type Estimate struct {
	// phases counts those that have yet to start, and waiting the last one's jobs that have not.
	phases, waiting int
	// inHand holds when each job in hand began, by clock.
	inHand map[string]time.Time
	done   int
	took   time.Duration
	// widths holds how many jobs were in hand as each of the latest ended.
	widths []int

	// asked is when the open question was, and idle how long the earlier ones stayed open.
	asked time.Time
	idle  time.Duration
}

// Add takes in the run's next event.
func (s *Estimate) Add(e Event) {
	switch e.Type {
	case PreflightStarted, Stopping, RunFinished:
		*s = Estimate{}
	case Planned:
		if *s = (Estimate{phases: len(e.Plan.Phases)}); s.phases > 0 {
			s.waiting = len(e.Plan.Phases[s.phases-1].Jobs)
		}
	case PhaseStarted:
		if s.phases--; s.phases == 0 {
			s.inHand = map[string]time.Time{}
		}
	case Asked:
		s.asked = e.Time
	case Answered:
		s.idle, s.asked = e.Time.Sub(s.clock(e.Time)), time.Time{}
	case HostStarted:
		if s.inHand != nil {
			s.waiting--
			s.inHand[e.Host] = s.clock(e.Time)
		}
	case StepFailed: // a node that has failed says nothing of the others, even if a retry succeeds
		delete(s.inHand, e.Host)
	case HostDone:
		if began, known := s.inHand[e.Host]; known {
			s.done, s.took = s.done+1, s.took+s.clock(e.Time).Sub(began)
			s.widths = append(s.widths[max(0, len(s.widths)+1-recentEnds):], len(s.inHand))
			delete(s.inHand, e.Host)
		}
	}
}

// clock stands still while the run waits for its operator.
func (s *Estimate) clock(now time.Time) time.Time {
	if !s.asked.IsZero() {
		now = s.asked
	}
	return now.Add(-s.idle)
}

// Left returns how long the run should take from now on, at the pace of the nodes done so far.
// That is unknown until the plan's last phase has finished a node, as no phase says anything of another.
func (s *Estimate) Left(now time.Time) (left time.Duration, known bool) {
	if s.done == 0 || s.waiting+len(s.inHand) == 0 {
		return 0, false
	}
	typical := s.took / time.Duration(s.done)
	work := time.Duration(s.waiting) * typical
	if s.waiting > 0 {
		left = typical
	}
	for _, began := range s.inHand {
		rest := max(0, typical-s.clock(now).Sub(began))
		work, left = work+rest, max(left, rest)
	}
	sum := 0
	for _, width := range s.widths {
		sum += width
	}
	width := max(float64(len(s.inHand)), float64(sum)/float64(len(s.widths)))
	return max(left, time.Duration(float64(work)/width)), true
}
