package practice

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/control"
	"nodelift/internal/practice/etcd"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/playbook"
	"nodelift/internal/practice/sim"
)

const maxNodes = 5000

// Options say where and how to run a scenario.
type Options struct {
	// Dir must be absent, empty, or written by an earlier Start, in which case it starts afresh.
	Dir string
	// Nodes is the number of compute nodes; 0 means the scenario's.
	Nodes int
	// Seed picks the random delays.
	Seed uint64
	// Speed divides the simulated delays; 0 means 1.
	Speed int
}

// Cluster is a running practice cluster.
type Cluster struct {
	scenario Scenario
	dir      string
	lock     io.Closer

	world       *sim.World
	fleet       *fleet.Fleet
	site        site
	store       *api.Store
	controllers *control.Manager
	apiAddress  string
	vendor      *playbook.Vendor
	// openshift is nil in any other kind of cluster.
	openshift *openshiftSite
	hosts     []*host
}

// site is what differs between the kinds of cluster. Start calls its first methods in this order.
type site interface {
	// prepare completes the fleet and fills the API. It returns what the machines have in common.
	prepare(*fleet.Fleet) (machine.Spec, error)
	// build installs a host and boots it.
	build(*host, *rand.Rand) error
	addWorkloads() error
	inventory() string
	admin() pki.Identity
	finish() error

	nodeSelector(Workload) map[string]string
	stopEtcd(host string) error
}

// Start writes the cluster's files and returns once every host and the API answer.
func Start(s Scenario, o Options) (*Cluster, error) {
	s.Compute = cmp.Or(o.Nodes, s.Compute)
	fewest, plan := 1, (*Cluster).planOpenShift
	if s.Kubeadm {
		fewest, plan = 0, (*Cluster).planKubeadm
	}
	if s.Compute < fewest || s.Compute > maxNodes {
		return nil, fmt.Errorf("the practice cluster takes %d to %d compute nodes, not %d", fewest, maxNodes, s.Compute)
	}
	if s.Masters < 1 {
		return nil, errors.New("a scenario needs a master")
	}
	if o.Dir == "" {
		return nil, errors.New("the practice cluster needs a directory")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	c := &Cluster{scenario: s, dir: dir}
	if c.site, err = plan(c); err != nil {
		return nil, err
	}
	if c.lock, err = claim(dir); err != nil {
		return nil, err
	}
	c.world = sim.New(len(c.hosts), o.Speed)
	if err := c.start(o.Seed); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the practice cluster: %w", err), c.Close())
	}
	return c, nil
}

func (c *Cluster) start(seed uint64) error {
	spec, err := c.startAPI()
	if err != nil {
		return err
	}
	key, err := c.writeKey()
	if err != nil {
		return err
	}
	if err := c.startHosts(spec, key, seed); err != nil {
		return err
	}
	if err := errors.Join(c.controllers.Settle(c.site.addWorkloads), c.writeAccessFiles(), c.site.finish()); err != nil {
		return err
	}
	c.world.Go(c.controllers.Run)
	return nil
}

func (c *Cluster) startAPI() (spec machine.Spec, err error) {
	c.store = api.NewStore(c.world, c.scenario.Kubeadm)
	f := &fleet.Fleet{
		World: c.world, Store: c.store, Authority: pki.New("cluster-signer"), EtcdAuthority: pki.New("etcd-signer"),
		Masters: c.Hosts(master), EtcdMembers: c.Hosts(master),
	}
	f.Watch()
	c.vendor = &playbook.Vendor{World: c.world, Inventory: func() ([]byte, error) { return os.ReadFile(c.Inventory()) }}
	c.fleet, c.controllers = f, &control.Manager{World: c.world, Store: c.store, Authority: f.Authority, KubeletUp: f.KubeletUp, Leader: f.Leader}
	if spec, err = c.site.prepare(f); err != nil {
		return spec, err
	}
	id := pki.Identity{Name: f.APIHost, DNSNames: []string{f.APIHost, "localhost"}, IPs: []net.IP{net.IPv4(127, 0, 0, 1)}}
	for _, name := range f.Masters {
		id.DNSNames, id.IPs = append(id.DNSNames, name), append(id.IPs, c.host(name).ip)
	}
	f.APIIdentity = id
	c.apiAddress, err = c.world.Balance(f.APIAddress)
	return spec, err
}

// route lets a host forward to the cluster's API, to each master's API and to each member of etcd, and to nothing else.
func (c *Cluster) route(from *host, name string, port int) (address string, ok bool) {
	if name == c.fleet.APIHost {
		return c.fleet.APIAddress(), port == c.fleet.APIPort
	}
	ip := net.ParseIP(name)
	local := name == "localhost" || ip.IsLoopback()
	i := slices.IndexFunc(c.hosts, func(h *host) bool {
		return (h.role == master || h.role == member) && (h.name == name || h.ip.Equal(ip) || local && h == from)
	})
	if i < 0 {
		return "", false
	}
	server := c.fleet.Host(c.hosts[i].name)
	if port == etcd.Port {
		return server.Etcd.Address(), true
	}
	return server.API.Address(), port == c.fleet.APIPort
}

// Inventory returns the path of the cluster's Ansible inventory.
func (c *Cluster) Inventory() string { return c.file("hosts") }

// Kubeconfig returns the path of an administrator's kubeconfig that reaches the API without SSH.
func (c *Cluster) Kubeconfig() string { return c.file("kubeconfig") }

func (c *Cluster) file(parts ...string) string { return filepath.Join(c.dir, filepath.Join(parts...)) }

// Close stops the cluster and leaves its files.
func (c *Cluster) Close() error {
	c.world.End()
	for _, h := range c.hosts {
		if h.machine != nil {
			h.machine.Files.Close()
		}
	}
	if err := c.lock.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
