package sim

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"
)

// Lines is a bounded log that is safe for concurrent use.
type Lines struct {
	mu    sync.Mutex
	lines []Line
}

// Line is one entry of a log.
type Line struct {
	Time time.Time
	Text string
}

const keptLines = 2000

// Addf appends an entry.
func (l *Lines) Addf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines[max(0, len(l.lines)-keptLines):], Line{time.Now(), fmt.Sprintf(format, args...)})
}

// All returns the entries, oldest first. The caller must not change them.
func (l *Lines) All() []Line {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines[:len(l.lines):len(l.lines)]
}

// Writer returns a writer that adds an entry for each line.
func (l *Lines) Writer() io.Writer { return &lineWriter{log: l} }

type lineWriter struct {
	mu      sync.Mutex
	log     *Lines
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.partial = append(w.partial, data...)
	for {
		line, rest, complete := bytes.Cut(w.partial, []byte("\n"))
		if !complete {
			return len(data), nil
		}
		w.log.Addf("%s", line)
		w.partial = rest
	}
}
