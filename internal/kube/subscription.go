package kube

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

func (m *Mirror) wake(topics []Topic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, topic := range topics {
		for s := range m.subscribers[topic] {
			s.Wake()
		}
	}
}
