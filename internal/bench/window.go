//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"sync"
	"time"

	"nodelift/internal/practice"
)

const (
	windowWorkers = 100
	windowWidth   = windowWorkers / 5
)

// spread gives every node a delay of its own, anywhere up to 12 s.
func (b *bench) spread() error {
	return b.windowAgainstBatches(func(i int) time.Duration { return time.Duration(i) * 12 * time.Second / windowWorkers })
}

// tail delays one node in ten by 20 s.
func (b *bench) tail() error {
	return b.windowAgainstBatches(func(i int) time.Duration {
		if i%10 == 0 {
			return 20 * time.Second
		}
		return 0
	})
}

func (b *bench) windowAgainstBatches(delay func(rank int) time.Duration) error {
	var window cost
	for _, batched := range []bool{false, true} {
		err := b.rehearse(windowWorkers, func(r rehearsal) error {
			p := &pacer{batched: batched, delays: map[string]time.Duration{}, out: map[string]bool{}, seen: map[string]bool{}, cordoned: func(node string) bool {
				return r.Node(node).Spec.Unschedulable
			}}
			p.turn = sync.NewCond(&p.mu)
			for i, rank := range rand.New(rand.NewPCG(1, 1)).Perm(windowWorkers) {
				p.delays[r.Workers()[i]] = delay(rank)
			}
			r.Intercept(p.intercept)
			c, err := r.upgrade()
			switch also := fmt.Sprintf("at most %d of %d workers out", r.PeakUnavailable(), windowWorkers); {
			case err != nil:
			case batched:
				b.print("fixed batches", c, "%s; the window is %.2fx as fast", also, ratio(c.wall, window.wall))
			default:
				window = c
				b.print("rolling window", c, "%s", also)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pacer slows each node's first command after its cordon. It can also make the same program go in batches,
// by holding back each cordon until the batch before is uncordoned.
type pacer struct {
	batched  bool
	cordoned func(node string) bool

	mu       sync.Mutex
	turn     *sync.Cond
	delays   map[string]time.Duration
	admitted int
	// out holds the nodes from their first try at a cordon, and seen those whose cordon has been applied.
	out, seen map[string]bool
}

func (p *pacer) intercept(call practice.Call) practice.Fault {
	p.mu.Lock()
	var delay time.Duration
	switch node, patch := path.Base(call.What), strings.HasPrefix(call.What, "PATCH /api/v1/nodes/"); {
	case p.out[call.Host]:
		delay, p.delays[call.Host] = p.delays[call.Host], 0
	case patch && !call.After:
		// The canary comes before the first batch.
		for p.batched && !p.out[node] && p.admitted%windowWidth == 1 && len(p.out) > 0 {
			p.turn.Wait()
		}
		if !p.out[node] {
			p.out[node], p.admitted = true, p.admitted+1
		}
	case patch && p.cordoned(node):
		p.seen[node] = true
	case patch && p.seen[node]:
		delete(p.out, node)
		p.turn.Broadcast()
	}
	p.mu.Unlock()
	time.Sleep(delay)
	return practice.Proceed
}
