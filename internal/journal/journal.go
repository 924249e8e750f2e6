// Package journal keeps a run's events on disk: a header line, then one JSON event a line.
package journal

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"nodelift/internal/event"
)

const (
	// format is the version of the file's layout.
	format    = 1
	runsDir   = "runs"
	extension = ".jsonl"
)

type header struct {
	Format int `json:"nodelift_journal"`
}

// Journal is the record of one run. Only its owner can read it.
type Journal struct {
	log       *event.Log
	stop      context.CancelFunc
	following sync.WaitGroup

	mu      sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	written int
}

// Create starts the journal of a run under the state directory.
func Create(stateDir, run string, log *event.Log) (*Journal, error) {
	dir := filepath.Join(stateDir, runsDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, run+extension), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{log: log, file: file, buffer: bufio.NewWriter(file)}
	// The lock tells readers that the run is alive. A file system without locks still keeps the record.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	if err := errors.Join(json.NewEncoder(j.buffer).Encode(header{format}), j.Sync()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	var ctx context.Context
	ctx, j.stop = context.WithCancel(context.Background())
	j.following.Go(func() {
		// Readers see each event at once. An error stays in the buffer, for Sync to report.
		for position, err := 0, error(nil); err == nil && len(log.Next(ctx, position)) > 0; {
			position, err = j.flush()
		}
	})
	return j, nil
}

// Path returns the journal's file.
func (j *Journal) Path() string { return j.file.Name() }

// Sync returns once every event so far is on disk.
func (j *Journal) Sync() error {
	_, err := j.flush()
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

func (j *Journal) flush() (written int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	encoder := json.NewEncoder(j.buffer)
	for _, e := range j.log.Since(j.written) {
		_ = encoder.Encode(e) // the buffer keeps the first error for Flush
		j.written++
	}
	return j.written, j.buffer.Flush()
}

// Close writes what is left.
func (j *Journal) Close() error {
	j.stop()
	j.following.Wait()
	return errors.Join(j.Sync(), j.file.Close())
}
