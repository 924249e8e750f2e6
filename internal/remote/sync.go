package remote

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// semaphore is a counting lock whose waiters can give up.
type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }

// cache makes each value once. Failures are not kept, so a mended file is read on the next try.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (c *cache[V]) get(key string, build func() (V, error)) (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.values[key]; ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		if c.values == nil {
			c.values = map[string]V{}
		}
		c.values[key] = value
	}
	return value, err
}

func (c *cache[V]) peek(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.values[key]
	return value, ok
}

// backOff waits about first×2^attempt, with jitter so that hosts refused together do not return together.
func backOff(ctx context.Context, first time.Duration, attempt int) error {
	delay := first << min(attempt, 5)
	select {
	case <-time.After(delay/2 + rand.N(delay)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
