package api

import (
	"encoding/json"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

func (t *Table[T]) serveWatch(r request, selected func(T) bool) (any, error) {
	version, err := number(r, "resourceVersion", 0)
	if err != nil {
		return nil, err
	}
	seconds, err := number(r, "timeoutSeconds", 3600)
	if err != nil {
		return nil, err
	}
	var initial []event[T]
	if version == 0 {
		var objects []T
		objects, version = t.snapshot()
		for _, object := range objects {
			initial = append(initial, event[T]{kind: watch.Added, version: version, now: object})
		}
	}
	return stream(func(w http.ResponseWriter) {
		out, expired := json.NewEncoder(w), time.After(time.Duration(seconds)*time.Second)
		for {
			events, more, tooOld := t.since(version)
			if tooOld != nil {
				_ = out.Encode(watchEvent{watch.Error, statusOf(tooOld)})
				return
			}
			for _, e := range append(initial, events...) {
				version = e.version
				if kind, visible := e.seenThrough(selected); visible && out.Encode(watchEvent{kind, e.now}) != nil {
					return
				}
			}
			initial = nil
			w.(http.Flusher).Flush()
			select {
			case <-more:
			case <-expired:
				return
			case <-r.Context().Done():
				return
			}
		}
	}), nil
}

// seenThrough returns what an event is to a watch with a selector, which objects enter and leave.
func (e event[T]) seenThrough(selected func(T) bool) (watch.EventType, bool) {
	was, is := e.kind != watch.Added && selected(e.old), e.kind != watch.Deleted && selected(e.now)
	switch {
	case was && is:
		return watch.Modified, true
	case is:
		return watch.Added, true
	}
	return watch.Deleted, was
}
