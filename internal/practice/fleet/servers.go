package fleet

import (
	"context"
	"net"
	"sync/atomic"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/etcd"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
)

// Listener is a process that may be listening.
type Listener struct{ address atomic.Pointer[string] }

// Address is on this machine's loopback, and empty while nothing listens.
func (l *Listener) Address() string {
	if address := l.address.Load(); address != nil {
		return *address
	}
	return ""
}

// run serves until the process is ended.
func (l *Listener) run(p *shell.Process, ready func(), serve func(context.Context) (string, error)) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(p.Context))
	defer stop()
	address, err := serve(ctx)
	if err != nil {
		return err
	}
	if !p.FS.Root || !l.address.CompareAndSwap(nil, &address) {
		return Fatalf(p, "listen.go:52", "bind: address already in use")
	}
	defer l.address.Store(nil)
	ready()
	<-p.Context.Done()
	return nil
}

// RunAPI is the host's API server. The config needs only its versions.
func (h *Host) RunAPI(p *shell.Process, config api.Config, ready func()) error {
	f := h.fleet
	config.Authority, config.Identity, config.Kubelets, config.Storage = f.Authority, f.APIIdentity, f, f.quorum
	return h.API.run(p, ready, func(ctx context.Context) (string, error) { return f.Store.Serve(ctx, config) })
}

// RunEtcd is the host's member of etcd, which also answers for the extra addresses.
func (h *Host) RunEtcd(p *shell.Process, version string, ready func(), extra ...net.IP) error {
	f := h.fleet
	return h.Etcd.run(p, ready, func(ctx context.Context) (string, error) {
		return etcd.Member{
			Authority: f.EtcdAuthority, Identity: pki.Identity{Name: h.Name, DNSNames: []string{h.Name}, IPs: append(extra, h.IP)},
			Version: version, Members: f.EtcdMembers, Leader: f.EtcdLeader, Full: f.EtcdFull.Load, Dump: f.Store.Dump,
		}.Serve(ctx, h.World)
	})
}

// StopEtcd stops the host's member for good, and returns once it has.
func (h *Host) StopEtcd(manifest string) error {
	if h.Files.Exists(manifest) {
		defer h.tendStaticPods(false)
		return h.Files.Remove(manifest, false)
	}
	return h.Stop("etcd")
}
