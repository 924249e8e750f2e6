package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/wait"
)

const (
	// watchSpan is how long the server may keep one watch open.
	watchSpan = 5 * time.Minute
	// listTimeout allows for all the pods of a large cluster.
	listTimeout  = 2 * time.Minute
	relistPause  = 500 * time.Millisecond
	rewatchPause = 50 * time.Millisecond
)

type object[T any] interface {
	*T
	metav1.Object
}

// store is a live copy of one resource, kept by list-then-watch. Unlike an informer it says when it is
// out of touch, so that nothing is proved from old data, and it is back within a second of the server.
type store[T any, P object[T]] struct {
	client *Client
	path   string
	// topics files an object for lookups, and names whom its changes wake.
	topics func(P) []Topic
	// observe, if set, hears of each object before anybody is woken.
	observe func(P)
	wake    func([]Topic)

	mu    sync.RWMutex
	items map[string]P
	// byTopic is kept in order, as many waits read a large topic at each change.
	byTopic map[Topic][]P
	stale   error
	// observed is the position up to which observe has heard of everything.
	observed string
}

// lookup returns the objects under a topic, sorted by namespace and name.
func (s *store[T, P]) lookup(topic Topic) ([]P, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.byTopic[topic]), s.stale
}

func byName[P metav1.Object](a, b P) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// follow keeps the copy current from a list's position, until ctx ends.
func (s *store[T, P]) follow(ctx context.Context, position string) {
	for {
		var err error
		if position == "" {
			position, err = s.relist(ctx)
		} else {
			position, err = s.watch(ctx, position)
		}
		pause := rewatchPause
		if err != nil {
			s.mu.Lock()
			s.stale = outOfTouch(err)
			s.mu.Unlock()
			pause = relistPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// outOfTouch makes any reason for a stale copy one that may pass, since the store keeps trying.
func outOfTouch(err error) error {
	if wait.MayPass(err) {
		return err
	}
	return &UnreachableError{err}
}

func (s *store[T, P]) relist(ctx context.Context) (position string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	body, err := s.client.open(ctx, http.MethodGet, s.path, nil)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var listed list[T]
	if err := json.NewDecoder(body).Decode(&listed); err != nil {
		return "", &UnreachableError{err}
	}

	s.mu.Lock()
	s.items, s.byTopic, s.stale = map[string]P{}, map[Topic][]P{}, nil
	for _, item := range listed.Items {
		s.put(item)
	}
	s.mu.Unlock()
	var changed []Topic
	for _, item := range listed.Items {
		changed = append(changed, s.topics(item)...)
	}
	s.notify(listed.Metadata.ResourceVersion, changed, listed.Items...)
	return listed.Metadata.ResourceVersion, nil
}

// watch applies changes until the stream ends. It returns where to go on from, or "" if a new list is needed.
func (s *store[T, P]) watch(ctx context.Context, position string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchSpan+requestTimeout)
	defer cancel()
	query := fmt.Sprintf("?watch=true&resourceVersion=%s&timeoutSeconds=%.0f", url.QueryEscape(position), watchSpan.Seconds())
	body, err := s.client.open(ctx, http.MethodGet, s.path+query, nil)
	if err != nil {
		return "", err
	}
	defer body.Close()
	for stream := json.NewDecoder(body); ; {
		var change struct {
			Type   string
			Object json.RawMessage
		}
		switch err := stream.Decode(&change); {
		case errors.Is(err, io.EOF):
			return position, nil
		case err != nil:
			return "", err
		case change.Type == "ERROR":
			return "", errors.New("the watch has expired")
		}
		item := P(new(T))
		if err := json.Unmarshal(change.Object, item); err != nil {
			return "", err
		}
		position = item.GetResourceVersion()
		s.apply(item, change.Type == "DELETED")
	}
}

func (s *store[T, P]) apply(item P, deleted bool) {
	s.mu.Lock()
	key, changed := Ref(item), s.topics(item)
	if old, known := s.items[key]; known {
		delete(s.items, key)
		for _, topic := range s.topics(old) {
			changed = append(changed, topic)
			at, _ := slices.BinarySearchFunc(s.byTopic[topic], old, byName)
			s.byTopic[topic] = slices.Delete(s.byTopic[topic], at, at+1)
		}
	}
	if !deleted {
		s.put(item)
	}
	s.mu.Unlock()
	s.notify(item.GetResourceVersion(), changed, item)
}

func (s *store[T, P]) notify(position string, changed []Topic, items ...*T) {
	for i := 0; s.observe != nil && i < len(items); i++ {
		s.observe(items[i])
	}
	s.mu.Lock()
	s.observed = position
	s.mu.Unlock()
	s.wake(changed)
}

func (s *store[T, P]) put(item P) {
	item.SetManagedFields(nil) // often half of an object's size
	s.items[Ref(item)] = item
	for _, topic := range s.topics(item) {
		at, _ := slices.BinarySearchFunc(s.byTopic[topic], item, byName)
		s.byTopic[topic] = slices.Insert(s.byTopic[topic], at, item)
	}
}
