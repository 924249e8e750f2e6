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
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/pki"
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
	apiIdentity pki.Identity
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
	if err := c.controllers.Settle(c.addWorkloads); err != nil {
		return err
	}
	c.world.Go(c.controllers.Run)
	return c.writeAccessFiles()
}

func (c *Cluster) startAPI() (err error) {
	_, serviceType := c.scenario.deployment()
	authority := pki.New("openshift-signer")
	c.store = api.NewStore(c.world)
	c.platform = &openshift.Platform{World: c.world, Store: c.store, Authority: authority, EtcdAuthority: pki.New("etcd-signer"), ServiceType: serviceType}
	c.platform.Watch()
	c.controllers = &control.Manager{World: c.world, Store: c.store, Authority: authority, KubeletUp: c.platform.KubeletUp}

	c.apiIdentity = pki.Identity{Name: openshift.APIHost, DNSNames: []string{openshift.APIHost, "localhost"}, IPs: []net.IP{net.IPv4(127, 0, 0, 1)}}
	var masters []string
	var groups []openshift.Group
	var release openshift.Release
	for _, h := range c.hosts {
		if h.role == master {
			masters, release = append(masters, h.name), h.release
			c.apiIdentity.DNSNames, c.apiIdentity.IPs = append(c.apiIdentity.DNSNames, h.name), append(c.apiIdentity.IPs, h.ip)
		}
	}
	for _, role := range []string{master, infra, compute} {
		groups = append(groups, c.group(role))
	}
	if err := c.platform.InstallComponents(release, groups, masters); err != nil {
		return err
	}
	config := api.Config{Authority: authority, Identity: c.apiIdentity, Kubelets: c.platform}
	config.Kubernetes, config.OpenShift = release.ServerVersions()
	c.apiAddress, err = c.store.Serve(config)
	return err
}

// route lets a host forward to the API under any of its names, and to nothing else.
func (c *Cluster) route(from *host, name string, port int) (address string, ok bool) {
	ip := net.ParseIP(name)
	known := slices.Contains(c.apiIdentity.DNSNames, name) || slices.ContainsFunc(c.apiIdentity.IPs, ip.Equal)
	local := name == "localhost" || ip.IsLoopback()
	return c.apiAddress, known && port == openshift.APIPort && (!local || from.role == master)
}

// Inventory returns the path of the cluster's Ansible inventory.
func (c *Cluster) Inventory() string { return c.file("hosts") }

// Kubeconfig returns the path of an administrator's kubeconfig that reaches the API directly.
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
