package remote

import "sync"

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
