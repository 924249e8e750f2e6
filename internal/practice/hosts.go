package practice

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/sshd"
)

// The roles of hosts.
const (
	balancer = "lb"
	master   = "master"
	member   = "etcd"
	infra    = "infra"
	compute  = "compute"
)

const memoryGiB = 16

type host struct {
	name, role string
	ip         net.IP
	// number counts the hosts of a role, from 1.
	number int

	machine *machine.Machine
	server  *sshd.Server
}

func (h *host) isWorker() bool { return h.role == infra || h.role == compute }

func (c *Cluster) planHosts(role, pattern string, count int) {
	for i := range count {
		n := len(c.hosts)
		c.hosts = append(c.hosts, &host{
			name: fmt.Sprintf(pattern, i+1) + ".practice.test", role: role, number: i + 1,
			ip: net.IPv4(198, 18, byte(n/240), byte(n%240+10)), // a range reserved for tests
		})
	}
}

func (c *Cluster) startHosts(common machine.Spec, key ssh.PublicKey, seed uint64) error {
	var all errgroup.Group
	all.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, h := range c.hosts {
		spec := common
		spec.Name, spec.IP, spec.MemoryGiB = h.name, h.ip, memoryGiB
		all.Go(func() (err error) {
			if err = c.buildHost(h, spec, rand.New(rand.NewPCG(seed, uint64(i)))); err == nil {
				h.server, err = sshd.Listen(c.world, sshd.Config{
					Host: h.name, Shell: h.machine.Shell, Authorized: key,
					Route: func(name string, port int) (string, bool) { return c.route(h, name, port) },
				})
			}
			return err
		})
	}
	return all.Wait()
}

func (c *Cluster) buildHost(h *host, spec machine.Spec, random *rand.Rand) (err error) {
	dir := c.file("fs", h.name)
	if err = os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if h.machine, err = machine.New(c.world, dir, spec); err != nil || h.role == balancer {
		return err
	}
	return c.site.build(h, random)
}

func (c *Cluster) playbookHost() *host { return c.hosts[c.scenario.LoadBalancers] }

// host panics on a name that the cluster lacks, which is a bug in a test.
func (c *Cluster) host(name string) *host {
	i := slices.IndexFunc(c.hosts, func(h *host) bool { return h.name == name })
	if i < 0 {
		panic("the practice cluster has no host " + name)
	}
	return c.hosts[i]
}

// Hosts returns the names of the hosts with any of the roles "lb", "master", "etcd" (external), "infra" and "compute", in the inventory's order.
func (c *Cluster) Hosts(roles ...string) (names []string) {
	for _, h := range c.hosts {
		if slices.Contains(roles, h.role) {
			names = append(names, h.name)
		}
	}
	return names
}

// Workers returns the names of the infra and compute nodes.
func (c *Cluster) Workers() []string { return c.Hosts(infra, compute) }
