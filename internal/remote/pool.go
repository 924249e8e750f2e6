// Package remote runs scripts on hosts and opens TCP connections from them, over SSH.
//
// It reaches a host the way OpenSSH would, given the same configuration, and gains privilege the way
// Ansible would. It never touches a terminal: whatever must be asked goes through a [Prompter].
package remote

import (
	"context"
	"net"
	"reflect"
	"sync"

	"golang.org/x/sync/semaphore"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

const (
	defaultForks        = 64
	concurrentResolvers = 8
	// Each proxy command makes its own connection to a bastion, and a stock sshd starts to drop
	// connections when ten are waiting to log in.
	proxyCommandForks = 8
)

// Options configure a Pool.
type Options struct {
	Forks    int      // concurrent handshakes; 0 suits hundreds of hosts
	Prompter Prompter // nil means headless
	// Dial opens the connections that leave this machine; nil means a net.Dialer.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Pool holds what hosts share: bastion connections, parsed files, keys and the operator's answers.
type Pool struct {
	ctx  context.Context // ends with Close
	stop context.CancelFunc

	dial            func(ctx context.Context, network, addr string) (net.Conn, error)
	resolvers       *semaphore.Weighted
	handshakes      *semaphore.Weighted
	proxyHandshakes *semaphore.Weighted
	descriptors     *descriptors
	prompts         *prompts
	configs         cache[sshconfig.Config]
	knownHosts      knownHosts
	keys            cache[*keyFile]
	trials          cache[*trial]
	bastions        cache[*link]

	mu    sync.Mutex
	hosts map[string][]*Host
}

// NewPool returns an empty pool.
func NewPool(options Options) *Pool {
	if options.Forks <= 0 {
		options.Forks = defaultForks
	}
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	ctx, stop := context.WithCancel(context.Background())
	return &Pool{
		ctx:             ctx,
		stop:            stop,
		dial:            options.Dial,
		resolvers:       semaphore.NewWeighted(concurrentResolvers),
		handshakes:      semaphore.NewWeighted(int64(options.Forks)),
		proxyHandshakes: semaphore.NewWeighted(proxyCommandForks),
		descriptors:     newDescriptors(descriptorAllowance()),
		prompts:         newPrompts(options.Prompter),
		hosts:           map[string][]*Host{},
	}
}

// Host returns the host with these settings, the same one each time. It does no I/O.
func (p *Pool) Host(settings inventory.Connection) *Host {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h := range p.hosts[settings.Name] {
		if reflect.DeepEqual(h.settings, settings) {
			return h
		}
	}
	h := newHost(p, settings)
	p.hosts[settings.Name] = append(p.hosts[settings.Name], h)
	return h
}

// StopPrompting withdraws any open question and asks no more. Answers already given stay in use.
func (p *Pool) StopPrompting() { p.prompts.stop() }

// AskAgain forgets the questions that the operator dismissed, so that a slip needs no restart.
func (p *Pool) AskAgain() { p.prompts.forgetRefusals() }

// Close ends every call and connection.
func (p *Pool) Close() {
	p.stop()
	p.descriptors.closeAll()
}

// within runs call under a context that also ends when the pool closes, and reports the caller's
// own cancellation in place of whatever failure it caused.
func within[T any](ctx context.Context, p *Pool, call func(context.Context) (T, error)) (result T, err error) {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	if ctx.Err() == nil && p.ctx.Err() == nil {
		if result, err = call(inner); err == nil {
			return result, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case p.ctx.Err() != nil:
		err = &Error{Kind: Closed, Summary: "The connections have been closed.", Err: net.ErrClosed}
	}
	return result, err
}
