package session

import (
	"fmt"
	"time"

	"nodelift/internal/event"
)

// notes reports a wait that belongs to no step.
type notes struct {
	log  *event.Log
	host string
}

func (n *notes) Waiting(w event.Wait, missing string) {
	n.Note(fmt.Sprintf("waiting for %s (%s so far): %s", w.For, time.Since(w.Since).Round(time.Second), missing))
}

func (n *notes) Note(message string) {
	n.log.Emit(event.Event{Type: event.Note, Host: n.host, Message: message})
}

func (*notes) Ran(event.Command) {}
