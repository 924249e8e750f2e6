package sim

import (
	"fmt"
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
