// Package journal keeps a run's events on disk: a header line, then one JSON event a line.
package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"nodelift/internal/event"
)

// format is the version of the file's layout.
const format = 1

type header struct {
	Format int `json:"nodelift_journal"`
}

// Journal is the record of one run. Only its owner can read it.
type Journal struct {
	log *event.Log

	mu      sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	written int
}

// Create starts the journal of a run under the state directory.
func Create(stateDir, run string, log *event.Log) (*Journal, error) {
	dir := filepath.Join(stateDir, "runs")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, run+".jsonl"), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{log: log, file: file, buffer: bufio.NewWriter(file)}
	return j, errors.Join(json.NewEncoder(j.buffer).Encode(header{format}), j.Sync())
}

// Path returns the journal's file.
func (j *Journal) Path() string { return j.file.Name() }

// Sync returns once every event so far is on disk.
func (j *Journal) Sync() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	events := j.log.Since(j.written)
	j.written += len(events)
	encoder := json.NewEncoder(j.buffer)
	for _, e := range events {
		_ = encoder.Encode(e) // the buffer keeps the first error for Flush
	}
	err := j.buffer.Flush()
	if err == nil && len(events) > 0 {
		err = j.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

// Close writes what is left.
func (j *Journal) Close() error { return errors.Join(j.Sync(), j.file.Close()) }
