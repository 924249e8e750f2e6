package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

var (
	errWrongPassword = errors.New("the password was asked for again")
	errNotStarted    = errors.New("the shell did not start")
	errStartTimeout  = errors.New("the shell did not start in time")
)

const stdout, stderr = 0, 1

var readBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// exchange is the conversation with one started wrapper.
type exchange struct {
	frame   frame
	process *process
	chunks  chan chunk
	output  [2][]byte
	ended   [2]bool
	sent    bool
}

type chunk struct {
	stream int
	data   []byte // nil at the end of the stream
}

// newExchange reads the process's output until ctx ends.
func newExchange(ctx context.Context, f frame, p *process) *exchange {
	x := &exchange{frame: f, process: p, chunks: make(chan chunk)}
	go x.read(ctx, stdout, p.stdout)
	go x.read(ctx, stderr, p.stderr)
	return x
}

func (x *exchange) read(ctx context.Context, stream int, r io.Reader) {
	deliver := func(data []byte) bool {
		select {
		case x.chunks <- chunk{stream, data}:
			return true
		case <-ctx.Done():
			return false
		}
	}
	buffer := readBuffers.Get().(*[16 << 10]byte)
	defer readBuffers.Put(buffer)
	for {
		n, err := r.Read(buffer[:])
		if n > 0 && !deliver(bytes.Clone(buffer[:n])) {
			return
		}
		if err != nil {
			deliver(nil)
			return
		}
	}
}

// receive takes in the next piece of output. It returns io.EOF when there will be no more.
func (x *exchange) receive(ctx context.Context) error {
	if x.ended[stdout] && x.ended[stderr] {
		return io.EOF
	}
	select {
	case c := <-x.chunks:
		x.ended[c.stream] = c.data == nil
		if x.output[c.stream] = append(x.output[c.stream], c.data...); len(x.output[c.stream]) > x.frame.limit() {
			return tooLargeError()
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// send delivers the script. A failure to write shows in the output, as a missing marker.
func (x *exchange) send() {
	x.sent = true
	go func() {
		if _, err := x.process.stdin.Write(x.frame.input); err == nil && !x.frame.terminal {
			_ = x.process.closeStdin()
		}
	}()
}

// awaitShell waits for the wrapper to start, answering sudo's prompt once, when mayAnswer allows.
// Without a password the script goes ahead at once, which saves a round trip: `sudo -n` never reads it.
func (x *exchange) awaitShell(ctx context.Context, password string, mayAnswer func() error, patience time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(patience, func() { cancel(errStartTimeout) })
	defer deadline.Stop()
	if password == "" && !x.frame.terminal {
		x.send()
	}
	prompt := x.frame.promptMarker()
	for answered := false; !bytes.Contains(x.output[stdout], x.frame.marker("ready")); {
		if len(x.output[stdout]) > maxNoise {
			return &Error{Kind: TooLarge, Summary: "The login prints more than a megabyte before it starts a command.", Evidence: tail(x.output[stdout])}
		}
		switch prompts := bytes.Count(x.output[stdout], prompt) + bytes.Count(x.output[stderr], prompt); {
		case prompts > 1:
			return errWrongPassword
		case prompts == 1 && !answered:
			deadline.Stop()
			if err := mayAnswer(); err != nil {
				return err
			}
			deadline.Reset(patience)
			answered = true
			go func() { _, _ = io.WriteString(x.process.stdin, password+"\n") }()
		}
		if err := x.receive(ctx); errors.Is(err, io.EOF) {
			if answered && bytes.Contains(x.noise(), []byte("incorrect password")) {
				return errWrongPassword
			}
			return errNotStarted
		} else if err != nil {
			return err
		}
	}
	if !x.sent {
		x.send()
	}
	return nil
}

// awaitResult returns at the closing markers, without waiting for the channel to close.
func (x *exchange) awaitResult(ctx context.Context) (Result, error) {
	done := x.frame.marker("done")
	finished := [2]bool{stderr: x.frame.terminal}
	var searched [2]int
	for {
		for stream, output := range x.output {
			finished[stream] = finished[stream] || bytes.Contains(output[searched[stream]:], done)
			searched[stream] = max(0, len(output)-len(done))
		}
		if finished[stdout] && finished[stderr] {
			break
		}
		if err := x.receive(ctx); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Result{}, err
		}
	}
	result, complete := x.frame.result(x.output[stdout], x.output[stderr])
	switch {
	case len(result.Stdout) > MaxOutput || len(result.Stderr) > MaxOutput:
		return Result{}, tooLargeError()
	case complete && (finished[stderr] || x.process.broken() == nil):
		return result, nil
	case bytes.Contains(x.output[stdout], x.frame.marker("cut")):
		return Result{}, &Error{Kind: Config, Summary: "The script did not reach the host's shell whole, so it was not run.",
			Evidence: tail(x.output[stderr]), Remedy: "Look for a command in the login profile that reads standard input."}
	}
	return Result{}, lostError(x.process.broken())
}

// noise is all that was printed, for use while the wrapper has not started.
func (x *exchange) noise() []byte { return slices.Concat(x.output[stdout], x.output[stderr]) }

func lostError(cause error) error {
	e := &Error{Kind: Lost, Summary: "The connection was lost while a command was running, so its outcome is unknown.",
		Evidence: "the session ended before the command's exit status arrived", Remedy: "Check that the host is up, then run again.", Err: cause}
	if cause != nil {
		e.Evidence = cause.Error()
	}
	return e
}

func tooLargeError() error {
	return &Error{Kind: TooLarge, Summary: fmt.Sprintf("A command printed more than %d MiB.", MaxOutput>>20)}
}
