package timeline

import (
	"slices"
	"time"
)

// The cells of a bar. None rests on colour.
const (
	Idle    = '·'
	Working = '░'
	Out     = '█'
	Failed  = '✗'
)

// Legend explains a bar.
const Legend = string(Working) + " worked on, in service   " + string(Out) + " out of service   " + string(Failed) + " failed"

// Bar draws a host's lane in so many cells, from the start to now. The shortest span still gets a cell.
func (t *Timeline) Bar(host string, now time.Time, cells int) string {
	if cells < 1 {
		return ""
	}
	bar := slices.Repeat([]rune{Idle}, cells)
	cell := func(at time.Time) int { return min(int(t.Share(at, now)*float64(cells)), cells-1) }
	paint := func(spans []Span, symbol rune) {
		for _, span := range spans {
			for i := cell(span.From); i <= cell(span.Until(now)); i++ {
				bar[i] = symbol
			}
		}
	}
	lane := t.Lane(host)
	paint(lane.Work, Working)
	paint(lane.Outages, Out)
	for _, span := range lane.Work {
		if span.Failed {
			bar[cell(span.To)] = Failed
		}
	}
	return string(bar)
}

// Share says how far a moment lies from the start to now, from 0 to 1.
func (t *Timeline) Share(at, now time.Time) float64 {
	return max(0, min(float64(at.Sub(t.Start))/float64(max(now.Sub(t.Start), 1)), 1))
}
