package practice

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/control"
	"nodelift/internal/practice/etcd"
	"nodelift/internal/practice/openshift"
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
	platform    *openshift.Platform
	store       *api.Store
	controllers *control.Manager
	apiAddress  string
	vendor      *playbook.Vendor
	hosts       []*host
}

// Start writes the cluster's files and returns once every host and the API answer.
func Start(s Scenario, o Options) (*Cluster, error) {
	s.Compute = cmp.Or(o.Nodes, s.Compute)
	if s.Compute < 1 || s.Compute > maxNodes {
		return nil, fmt.Errorf("the practice cluster takes 1 to %d compute nodes, not %d", maxNodes, s.Compute)
	}
	if o.Dir == "" {
		return nil, errors.New("the practice cluster needs a directory")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	c := &Cluster{scenario: s, dir: dir}
	if err := c.planHosts(); err != nil {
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
	if err := c.startAPI(); err != nil {
		return err
	}
	key, err := c.writeKey()
	if err != nil {
		return err
	}
	if err := c.startHosts(key, seed); err != nil {
		return err
	}
	if err := errors.Join(c.EnableRepository(c.scenario.Target), c.controllers.Settle(c.addWorkloads), c.writeAccessFiles()); err != nil {
		return err
	}
	c.forgetOwners()
	c.world.Go(c.controllers.Run)
	return c.vendor.CopyInventory(c.playbookHost().machine)
}

func (c *Cluster) startAPI() (err error) {
	_, serviceType := c.scenario.deployment()
	authority := pki.New("openshift-signer")
	c.store = api.NewStore(c.world)
	c.platform = &openshift.Platform{World: c.world, Store: c.store, Authority: authority, EtcdAuthority: pki.New("etcd-signer"), ServiceType: serviceType}
	c.platform.Watch()
	c.controllers = &control.Manager{World: c.world, Store: c.store, Authority: authority, KubeletUp: c.platform.KubeletUp, Leader: c.platform.Leader}
	c.vendor = &playbook.Vendor{Platform: c.platform, Inventory: func() ([]byte, error) { return os.ReadFile(c.Inventory()) }}

	identity := pki.Identity{Name: openshift.APIHost, DNSNames: []string{openshift.APIHost, "localhost"}, IPs: []net.IP{net.IPv4(127, 0, 0, 1)}}
	for _, name := range c.Hosts(master) {
		identity.DNSNames, identity.IPs = append(identity.DNSNames, name), append(identity.IPs, c.host(name).ip)
	}
	c.platform.Masters, c.platform.APIIdentity = c.Hosts(master), identity
	if release := c.playbookHost().release; release.Bootstraps() {
		c.platform.DeployDaemonSets(release)
		for _, group := range c.groups() {
			if err := c.platform.DefineGroup(release, group); err != nil {
				return err
			}
		}
	}
	c.apiAddress, err = c.world.Balance(c.platform.APIAddress)
	return err
}

// route lets a host forward to the cluster's API and to each master's API and etcd, and to nothing else.
func (c *Cluster) route(from *host, name string, port int) (address string, ok bool) {
	if name == openshift.APIHost {
		return c.platform.APIAddress(), port == openshift.APIPort
	}
	ip := net.ParseIP(name)
	local := name == "localhost" || ip.IsLoopback()
	i := slices.IndexFunc(c.hosts, func(h *host) bool {
		return h.role == master && (h.name == name || h.ip.Equal(ip) || local && h == from)
	})
	if i < 0 {
		return "", false
	}
	node := c.platform.Node(c.hosts[i].name)
	if port == etcd.Port {
		return node.Etcd.Address(), true
	}
	return node.API.Address(), port == openshift.APIPort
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
