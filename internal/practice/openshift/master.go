package openshift

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/etcd"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
)

const (
	masterConfigFile = masterDir + "master-config.yaml"
	// electionTime passes between the controllers' start and their scheduler's.
	electionTime = 60 * time.Millisecond
)

// listener is a process that may be listening.
type listener struct{ address atomic.Pointer[string] }

// Address is on this machine's loopback, and empty while nothing listens.
func (l *listener) Address() string {
	if address := l.address.Load(); address != nil {
		return *address
	}
	return ""
}

// run serves until the process is ended.
func (l *listener) run(p *shell.Process, serve func(context.Context) (string, error)) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(p.Context))
	defer stop()
	address, err := serve(ctx)
	if err != nil {
		return err
	}
	if !p.FS.Root || !l.address.CompareAndSwap(nil, &address) {
		return fatalf(p, "listen.go:52", "bind: address already in use")
	}
	defer l.address.Store(nil)
	machine.ServiceOf(p).Ready()
	<-p.Context.Done()
	return nil
}

// runMaster runs the API server, the controllers or, given no role, both.
func (n *Node) runMaster(p *shell.Process, release Release, role, configFile string) error {
	var config struct {
		Kind                   string
		KubernetesMasterConfig struct{ SchedulerConfigFile string }
	}
	data, err := p.FS.ReadFile(configFile)
	if err == nil {
		err = yaml.Unmarshal(data, &config)
	}
	if err == nil && config.Kind != "MasterConfig" {
		err = fmt.Errorf("no kind %q is registered", config.Kind)
	}
	if err != nil {
		return fatalf(p, "start_master.go:67", "could not load config file %q due to an error: %v", configFile, err)
	}
	if role != "api" {
		if err := n.loadScheduler(p, release, config.KubernetesMasterConfig.SchedulerConfigFile); err != nil {
			return err
		}
		n.controllers.Store(int32(release.Number))
		defer n.controllers.Store(0)
	}
	if role == "controllers" {
		machine.ServiceOf(p).Ready()
		<-p.Context.Done()
		return nil
	}
	return n.API.run(p, func(ctx context.Context) (string, error) {
		platform := n.platform
		server := api.Config{Authority: platform.Authority, Identity: platform.APIIdentity, Kubelets: platform, Minor: release.Number, Storage: platform.quorum}
		server.Kubernetes, server.OpenShift = release.serverVersions()
		return platform.Store.Serve(ctx, server)
	})
}

// loadScheduler dies of a bad policy only after the process has reported itself started.
func (n *Node) loadScheduler(p *shell.Process, release Release, file string) error {
	logf(p, "I", "start_master.go:522", "Starting controllers (v%s)", release.Version)
	if file == "" {
		return nil
	}
	if !path.IsAbs(file) {
		file = masterDir + file
	}
	policy, err := p.FS.ReadFile(file)
	if err == nil {
		err = release.loadPolicy(policy)
	}
	if err == nil {
		return nil
	}
	machine.ServiceOf(p).Ready()
	if ended := n.World.Pause(p.Context, electionTime); ended != nil {
		return ended
	}
	return fatalf(p, "plugins.go:234", "%v", err)
}

func (n *Node) runEtcd(p *shell.Process) error {
	return n.Etcd.run(p, func(ctx context.Context) (string, error) {
		p := n.platform
		return etcd.Member{
			Authority: p.EtcdAuthority, Identity: pki.Identity{Name: n.Name, DNSNames: []string{n.Name}, IPs: n.servingIdentity().IPs},
			Members: p.Masters, Leader: p.etcdLeader, Full: p.EtcdFull.Load, Dump: p.Store.Dump,
		}.Serve(ctx, n.World)
	})
}

func (p *Platform) masters() (masters []*Node) {
	for _, name := range p.Masters {
		if node := p.Node(name); node != nil {
			masters = append(masters, node)
		}
	}
	return masters
}

// StopEtcd stops the master's member for good, and returns once it has.
func (n *Node) StopEtcd() error {
	if manifest := path.Join(manifestDir, manifests["etcd"]); n.Files.Exists(manifest) {
		defer n.tendStaticPods(false)
		return n.Files.Remove(manifest, false)
	}
	return n.Stop("etcd")
}

func (p *Platform) etcdLeader() string {
	up := slices.DeleteFunc(p.masters(), func(n *Node) bool { return n.Etcd.Address() == "" })
	if 2*len(up) <= len(p.Masters) {
		return ""
	}
	return up[0].Name
}

func (p *Platform) quorum() error {
	if p.etcdLeader() == "" {
		return errors.New("[-]etcd failed: reason withheld")
	}
	return nil
}

// APIAddress is where the cluster's name leads: to the first API server that is up, if one is.
func (p *Platform) APIAddress() string {
	for _, master := range p.masters() {
		if address := master.API.Address(); address != "" {
			return address
		}
	}
	return ""
}

// Leader returns the Kubernetes minor of the controllers that are in charge, or 0 while none run.
func (p *Platform) Leader() int {
	for _, master := range p.masters() {
		if minor := master.controllers.Load(); minor != 0 {
			return int(minor)
		}
	}
	return 0
}
