package remote

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"nodelift/inventory"
)

// Result is what a script printed, and how it ended.
type Result struct {
	Stdout, Stderr []byte
	ExitCode       int
}

// Host is one inventory host. It is safe for concurrent use, and connects when it is first needed.
type Host struct {
	pool     *Pool
	settings inventory.Connection

	resolving *semaphore.Weighted
	access    *atomic.Pointer[access] // shared with AsLogin's view of the host, like resolving
	asLogin   bool

	starting *semaphore.Weighted   // held by the one Run that is finding out what sudo wants
	sudo     atomic.Pointer[sudo]  // what last worked
	refused  atomic.Pointer[error] // the become password was wrong
}

func newHost(p *Pool, settings inventory.Connection) *Host {
	return &Host{pool: p, settings: settings, resolving: semaphore.NewWeighted(1), access: new(atomic.Pointer[access]), starting: semaphore.NewWeighted(1)}
}

// AsLogin is the same host over the same connection, with scripts run as the login user: no sudo, and
// that user's own environment. The locale is left alone too, as Ansible refuses to start under C.
func (h *Host) AsLogin() *Host {
	view := newHost(h.pool, h.settings)
	view.resolving, view.access, view.asLogin = h.resolving, h.access, true
	return view
}

// Run runs a POSIX sh script as the become user, under LC_ALL=C and with stdin at /dev/null. A script
// that does not arrive whole is not run. A non-zero exit is not an error. When ctx ends, Run returns at
// once and the script is left to itself.
func (h *Host) Run(ctx context.Context, script string) (Result, error) {
	return within(ctx, h.pool, func(ctx context.Context) (Result, error) {
		if strings.Contains(script, "\x00") {
			return Result{}, configError("", "A shell script cannot hold a NUL byte.")
		}
		a, err := h.resolve(ctx)
		if err != nil {
			return Result{}, err
		}
		x, err := h.begin(ctx, a, script)
		if err != nil {
			return Result{}, err
		}
		defer x.process.close()
		return x.awaitResult(ctx)
	})
}

// Dial opens a TCP connection from the host. ctx bounds the dialling only.
func (h *Host) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	return within(ctx, h.pool, func(ctx context.Context) (net.Conn, error) {
		_, port, err := net.SplitHostPort(addr)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || !slices.Contains([]string{"tcp", "tcp4", "tcp6"}, network) {
			return nil, configError("Write it as host:port.", "%q is not a TCP address.", addr)
		}
		a, err := h.resolve(ctx)
		if err != nil {
			return nil, err
		}
		return a.dial(ctx, network, addr)
	})
}

// Warnings are what the operator should know about how the host was reached. Call it after connecting.
func (h *Host) Warnings() []string {
	if a := h.access.Load(); a != nil {
		return a.warnings()
	}
	return nil
}

// Endpoint is user@address:port with the SSH configuration applied, or the bare address if that cannot be read.
func (h *Host) Endpoint() string {
	if a, err := h.resolve(h.pool.ctx); err == nil {
		return a.endpoint
	}
	return cmp.Or(h.settings.Address, h.settings.Name)
}

func (h *Host) resolve(ctx context.Context) (*access, error) {
	if a := h.access.Load(); a != nil {
		return a, nil
	}
	if err := h.resolving.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.resolving.Release(1)
	if h.access.Load() == nil {
		a, err := h.pool.accessFor(ctx, h.settings)
		if err != nil {
			return nil, err
		}
		h.access.Store(a)
	}
	return h.access.Load(), nil
}
