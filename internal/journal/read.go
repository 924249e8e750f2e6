package journal

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"nodelift/internal/event"
)

const followInterval = 100 * time.Millisecond

// Find returns the journal of a run, given by its id or its file, or of the latest run if run is empty.
func Find(stateDir, run string) (string, error) {
	if strings.HasSuffix(run, extension) {
		return run, nil
	}
	runs, dir := Runs(stateDir), filepath.Join(stateDir, runsDir)
	if run == "" && len(runs) > 0 {
		run = runs[len(runs)-1]
	}
	if !slices.Contains(runs, run) {
		return "", fmt.Errorf("there is no journal of %s in %s", strings.TrimSpace("a run "+run), dir)
	}
	return filepath.Join(dir, run+extension), nil
}

// Runs returns the ids of the runs that have a journal, oldest first.
func Runs(stateDir string) (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(stateDir, runsDir))
	for _, entry := range entries { // in order of name, which begins with the time
		if id, isJournal := strings.CutSuffix(entry.Name(), extension); isJournal {
			ids = append(ids, id)
		}
	}
	return ids
}

// Reader reads a journal, also while its run is writing it.
type Reader struct {
	file    *os.File
	lines   *bufio.Reader
	partial []byte
	line    int
	ended   bool
}

// Open starts at the journal's beginning.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &Reader{file: file, lines: bufio.NewReader(file)}, nil
}

// Close releases the file.
func (r *Reader) Close() error { return r.file.Close() }

// copyNew appends to the log the events written since the last call.
// A run that died gets a closing event that says so. Its last line may be torn, and is then left out.
func (r *Reader) copyNew(log *event.Log) error {
	running := r.writerAlive() // asked first, so that nothing written before its end is missed
	for {
		chunk, err := r.lines.ReadBytes('\n')
		if r.partial = append(r.partial, chunk...); errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = r.take(r.partial, log)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", r.file.Name(), r.line, err)
		}
		r.partial = nil
	}
	if !running && r.line < 2 {
		return fmt.Errorf("%s holds no events", r.file.Name())
	}
	if !running && !r.ended {
		r.ended = true
		events := log.Since(0)
		log.Replay(event.Event{
			Time: events[len(events)-1].Time, Type: event.RunFinished, Message: "The run was killed, or its machine went down.",
			Outcome: &event.Outcome{Result: event.Died, Changed: true, Journal: r.file.Name(), Next: "Run the same command again: it continues where the cluster stands."},
		})
	}
	return nil
}

func (r *Reader) take(line []byte, log *event.Log) error {
	if r.line++; r.line == 1 {
		var h header
		if json.Unmarshal(line, &h) != nil || h.Format == 0 {
			return errors.New("this is not a nodelift journal")
		}
		if h.Format > format {
			return fmt.Errorf("the journal has format %d, and this nodelift reads up to %d", h.Format, format)
		}
		return nil
	}
	var e event.Event
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	if err := e.Validate(r.line == 2); err != nil {
		return err
	}
	r.ended = r.ended || e.Type == event.RunFinished
	log.Replay(e)
	return nil
}

// writerAlive tests the lock that a run holds on its journal, which the kernel drops however the run ends.
func (r *Reader) writerAlive() bool {
	descriptor := int(r.file.Fd())
	if syscall.Flock(descriptor, syscall.LOCK_SH|syscall.LOCK_NB) != nil {
		return true
	}
	_ = syscall.Flock(descriptor, syscall.LOCK_UN)
	return false
}

// Begin copies what there is, which is at least the run's first event.
func (r *Reader) Begin(ctx context.Context, log *event.Log) error {
	return cmp.Or(r.copyUntil(ctx, log, func() bool { return r.line > 1 }), ctx.Err())
}

// Follow copies events to the log until the run or ctx ends.
func (r *Reader) Follow(ctx context.Context, log *event.Log) error {
	return r.copyUntil(ctx, log, func() bool { return r.ended })
}

func (r *Reader) copyUntil(ctx context.Context, log *event.Log, enough func() bool) error {
	for {
		if err := r.copyNew(log); err != nil || enough() {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
	}
}
