package sim

import "sync/atomic"

// Call is an SSH command or an API request, just before or just after it takes effect.
type Call struct {
	// Host is empty for the API.
	Host string
	// What is "METHOD PATH", or "command".
	What string
	// After says that it has taken effect, and that no reply has left yet.
	After bool
}

// Fault is what befalls a call.
type Fault int

// Drop closes the call's connection. Fail answers an API request with status 503, and lets a command proceed.
const (
	Proceed Fault = iota
	Drop
	Fail
)

// Interceptor holds a test's hook, if there is one.
type Interceptor struct {
	hook atomic.Pointer[func(Call) Fault]
}

// Intercept sets the hook, or removes it with nil.
func (i *Interceptor) Intercept(hook func(Call) Fault) { i.hook.Store(&hook) }

// Hook returns the hook, or nil.
func (i *Interceptor) Hook() func(Call) Fault {
	if hook := i.hook.Load(); hook != nil {
		return *hook
	}
	return nil
}
