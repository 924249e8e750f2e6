package session

import (
	"context"

	"nodelift/internal/event"
	"nodelift/internal/hook"
	"nodelift/internal/preflight"
)

// tellOfFailures calls the on-failure hook as each step fails, so that it also reaches an operator whose answer the run waits for.
// The function that it returns waits for the last call.
func (s *Session) tellOfFailures(in *preflight.Input) (finish func()) {
	ctx, stop := context.WithCancel(context.Background())
	position, done := len(s.Log.Since(0)), make(chan struct{})
	go func() {
		defer close(done)
		for events := s.Log.Next(ctx, position); len(events) > 0; events = s.Log.Next(ctx, position) {
			position += len(events)
			for _, e := range events {
				if e.Type == event.StepFailed {
					s.tell(in, hook.Call{Point: hook.OnFailure, Host: e.Host, Step: e.Step, Result: string(event.Failed), Message: e.Message})
				}
			}
		}
	}()
	return func() {
		stop()
		<-done
	}
}

func (s *Session) tell(in *preflight.Input, call hook.Call) {
	call.Run, call.Operation = s.id, in.Operation
	if in.Operation != preflight.Fix {
		call.Target = in.Target.String()
	}
	for _, h := range in.Hosts {
		if h.Name == call.Host && h.Node != nil {
			call.Node = h.Node.Name
		}
	}
	s.config.Settings.Hooks.Tell(s.Desk.Alive, &notes{log: s.Log, host: call.Host}, call)
}
