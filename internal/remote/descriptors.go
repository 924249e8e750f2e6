package remote

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
)

// reservedDescriptors are left for the rest of the program, and for name lookups and the agent during handshakes.
const reservedDescriptors = 192

// descriptors keeps the pool under the process's limit of open files. At the limit an idle connection
// makes way, and its host reconnects when it is next needed.
type descriptors struct {
	mu      sync.Mutex
	free    int
	open    map[*connection]*usage
	closed  bool
	clock   int
	changed chan struct{} // closed and replaced when waiting may be over
}

type usage struct{ cost, holders, lastUsed int }

func descriptorAllowance() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	files := int(min(limit.Cur, 1<<20))
	return max(files-reservedDescriptors, files/4)
}

func newDescriptors(allowance int) *descriptors {
	return &descriptors{free: allowance, open: map[*connection]*usage{}, changed: make(chan struct{})}
}

func (d *descriptors) take(ctx context.Context, cost int) error {
	for {
		d.mu.Lock()
		if d.free >= cost {
			d.free -= cost
			d.mu.Unlock()
			return nil
		}
		idle, changed := d.longestIdle(), d.changed
		if idle != nil {
			idle.end(errors.New("closed while idle")) // under the lock, so that nobody can hold it any more
		}
		d.mu.Unlock()
		if idle != nil {
			idle.close(nil)
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *descriptors) longestIdle() (idle *connection) {
	for c, u := range d.open {
		if u.holders == 0 && u.cost > 0 && c.alive.Err() == nil && (idle == nil || u.lastUsed < d.open[idle].lastUsed) {
			idle = c
		}
	}
	return idle
}

func (d *descriptors) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	close(d.changed)
	d.changed = make(chan struct{})
}

func (d *descriptors) give(cost int) { d.update(func() { d.free += cost }) }

// track enters a new connection, held once, whose cost has been taken.
func (d *descriptors) track(c *connection, cost int) {
	d.mu.Lock()
	d.open[c] = &usage{cost: cost, holders: 1}
	closed := d.closed
	d.mu.Unlock()
	if closed {
		c.close(net.ErrClosed)
	}
}

func (d *descriptors) hold(c *connection) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c.alive.Err() != nil {
		return false
	}
	d.open[c].holders++
	return true
}

func (d *descriptors) release(c *connection) {
	d.update(func() {
		if u := d.open[c]; u != nil {
			d.clock++
			u.holders, u.lastUsed = u.holders-1, d.clock
		}
	})
}

func (d *descriptors) forget(c *connection) {
	d.update(func() {
		if u := d.open[c]; u != nil {
			d.free += u.cost
			delete(d.open, c)
		}
	})
}

func (d *descriptors) closeAll() {
	var closing sync.WaitGroup
	d.update(func() {
		d.closed = true
		for c := range d.open {
			closing.Go(func() { c.close(net.ErrClosed) })
		}
	})
	closing.Wait()
}
