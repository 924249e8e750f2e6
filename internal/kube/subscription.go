package kube

import (
	"context"
	"strconv"
)

// Subscription wakes a wait when something that it depends on changes.
type Subscription struct {
	// C holds at most one signal, however many changes there were.
	C      chan struct{}
	mirror *Mirror
	topics []Topic
}

// Subscribe starts listening. The caller must Close the subscription.
func (m *Mirror) Subscribe(topics ...Topic) *Subscription {
	s := &Subscription{C: make(chan struct{}, 1), mirror: m, topics: topics}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, topic := range topics {
		if m.subscribers[topic] == nil {
			m.subscribers[topic] = map[*Subscription]bool{}
		}
		m.subscribers[topic][s] = true
	}
	return s
}

// Wake signals C without blocking.
func (s *Subscription) Wake() {
	select {
	case s.C <- struct{}{}:
	default:
	}
}

// Close stops listening.
func (s *Subscription) Close() {
	s.mirror.mu.Lock()
	defer s.mirror.mu.Unlock()
	for _, topic := range s.topics {
		delete(s.mirror.subscribers[topic], s)
	}
}

// Changed returns a channel that the next change of anything closes.
func (m *Mirror) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

// CatchUp waits until OnNode has heard of the client's latest change to a Node, unless the mirror is out of touch or ctx ends.
func (m *Mirror) CatchUp(ctx context.Context) {
	for ctx.Err() == nil {
		changed := m.Changed()
		m.nodes.mu.RLock()
		behind := m.nodes.stale == nil && revision(m.nodes.observed) < m.nodes.client.latestPatch()
		m.nodes.mu.RUnlock()
		if !behind {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// revision reads a resourceVersion, which within one resource grows with every change.
func revision(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return n
}

func (m *Mirror) wake(topics []Topic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
	for _, topic := range topics {
		for s := range m.subscribers[topic] {
			s.Wake()
		}
	}
}
