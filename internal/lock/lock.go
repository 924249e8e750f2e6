// Package lock lets one run at a time change a cluster. The lock is a ConfigMap, which every version has.
package lock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/kube"
)

const (
	// Expiry is how long after its last renewal, by the server's clock, a lock is free.
	Expiry       = 30 * time.Second
	renewalPause = 5 * time.Second
	// trusted is how long after a renewal a change may start without asking the server again.
	trusted = Expiry / 2
)

var key = kube.ConfigMapKey{Namespace: "kube-system", Name: "nodelift-lock"}

// HeldError says who else holds the lock.
type HeldError struct{ Run, Machine, PID string }

func (e *HeldError) Error() string {
	return fmt.Sprintf("another run holds this cluster: %s, process %s on %s", e.Run, e.PID, e.Machine)
}

// Lock is one run's claim on a cluster.
type Lock struct {
	api     *kube.Client
	run     string
	machine string

	mu      sync.Mutex
	renewed time.Time
}

// New returns a claim that is not made yet.
func New(api *kube.Client, run string) *Lock {
	machine, _ := os.Hostname()
	return &Lock{api: api, run: run, machine: machine}
}

// Peek returns a *HeldError if another run holds the lock. It changes nothing.
func (l *Lock) Peek(ctx context.Context) error {
	_, err := l.read(ctx)
	return err
}

func (l *Lock) read(ctx context.Context) (*corev1.ConfigMap, error) {
	current, err := l.api.ConfigMap(ctx, key)
	if err != nil || current == nil || current.Data["run"] == l.run {
		return current, err
	}
	holder := &HeldError{Run: current.Data["run"], Machine: current.Data["machine"], PID: current.Data["pid"]}
	renewed, _ := time.Parse(time.RFC3339, current.Data["renewed"])
	if l.api.Now().Sub(renewed) > Expiry || (holder.Machine == l.machine && current.Data["pid-space"] == pidSpace() && isDead(holder.PID)) {
		return current, nil
	}
	return nil, holder
}

// pidSpace tells apart machines and containers that share a host name, where Linux says.
func pidSpace() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return string(boot) + namespace
}

func isDead(pid string) bool {
	number, err := strconv.Atoi(pid)
	return err == nil && number > 0 && errors.Is(syscall.Kill(number, 0), syscall.ESRCH)
}

// Hold makes sure that the lock is this run's, taking or renewing it unless that was done just now.
func (l *Lock) Hold(ctx context.Context) error { return l.renewAfter(ctx, trusted) }

func (l *Lock) renewAfter(ctx context.Context, age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for time.Since(l.renewed) >= age {
		asked := time.Now().Round(0) // by the wall clock, which goes on while a laptop sleeps
		current, err := l.read(ctx)
		if err != nil {
			return err
		}
		err = l.api.SwapConfigMap(ctx, key, current, map[string]string{
			"run": l.run, "machine": l.machine, "pid": strconv.Itoa(os.Getpid()), "pid-space": pidSpace(),
			"renewed": l.api.Now().UTC().Format(time.RFC3339),
		})
		if err == nil {
			l.renewed = asked
		}
		if !kube.HasStatus(err, http.StatusConflict) { // after a conflict, see who won
			return err
		}
	}
	return nil
}

// Keep renews the lock until ctx ends. An API that is away is waited for:
// only seeing another holder means that the lock is lost, and then Keep returns the *HeldError.
func (l *Lock) Keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		if held, lost := errors.AsType[*HeldError](l.renewAfter(ctx, renewalPause)); lost {
			return held
		}
	}
}

// Release frees the lock if it is this run's. One that cannot be freed expires.
func (l *Lock) Release(ctx context.Context) {
	// Renewing first leaves no moment at which the lock could expire and be another's.
	if l.Hold(ctx) == nil {
		_ = l.api.DeleteConfigMap(ctx, key)
	}
}
