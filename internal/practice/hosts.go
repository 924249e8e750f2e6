package practice

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/sshd"
)

// The roles of hosts.
const (
	balancer = "lb"
	master   = "master"
	infra    = "infra"
	compute  = "compute"
)

const memoryGiB = 16

type host struct {
	name, role string
	ip         net.IP
	release    openshift.Release

	machine *machine.Machine
	server  *sshd.Server
}

func (c *Cluster) planHosts() error {
	s := c.scenario
	if s.Masters < 1 || s.Infra < 1 {
		return errors.New("a scenario needs a master and an infra node")
	}
	for _, kind := range []struct {
		role, pattern, version string
		count                  int
	}{
		{balancer, "lb%d", s.Target, s.LoadBalancers},
		{master, "master%d", s.MasterVersion, s.Masters},
		{infra, "infra%d", s.WorkerVersion, s.Infra},
		{compute, "node%02d", s.WorkerVersion, s.Compute},
	} {
		release, known := openshift.FindRelease(kind.version)
		if !known || kind.role == master && !release.Bootstraps {
			return fmt.Errorf("the practice cluster has no %s of OpenShift %q", kind.role, kind.version)
		}
		for i := range kind.count {
			n := len(c.hosts)
			c.hosts = append(c.hosts, &host{
				name: fmt.Sprintf(kind.pattern, i+1) + ".practice.test", role: kind.role, release: release,
				ip: net.IPv4(198, 18, byte(n/240), byte(n%240+10)), // a range reserved for tests
			})
		}
	}
	return nil
}

func (c *Cluster) group(role string) openshift.Group {
	if role == master {
		return openshift.Group{Role: role}
	}
	return openshift.Group{Role: role, KubeletArguments: c.scenario.KubeletArguments}
}

func (c *Cluster) startHosts(key ssh.PublicKey, seed uint64) error {
	s := c.scenario
	catalog, random := openshift.Catalog(c.platform.ServiceType), rand.New(rand.NewPCG(seed, 0))
	var all errgroup.Group
	all.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, h := range c.hosts {
		spec := machine.Spec{Name: h.name, IP: h.ip, MemoryGiB: memoryGiB, Catalog: catalog, Swap: s.Swap && (h.role == infra || h.role == compute)}
		syncDelay := s.MinSyncDelay + time.Duration(random.Float64()*float64(s.MaxSyncDelay-s.MinSyncDelay))
		all.Go(func() (err error) {
			if err = c.buildHost(h, spec, syncDelay); err == nil {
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

func (c *Cluster) buildHost(h *host, spec machine.Spec, syncDelay time.Duration) (err error) {
	dir := c.file("fs", h.name)
	if err = os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if h.machine, err = machine.New(c.world, dir, spec); err != nil || h.role == balancer {
		return err
	}
	target, _ := openshift.FindRelease(c.scenario.Target) // planHosts has checked it
	repos := []string{machine.BaseRepo, h.release.Repo()}
	if target != h.release {
		repos = append(repos, target.Repo())
	}
	node, err := c.platform.Install(h.machine, h.release, c.group(h.role))
	if err = errors.Join(err, h.machine.EnableRepos(repos...)); err != nil {
		return err
	}
	node.SyncDelay = syncDelay
	if err = node.Boot(c.world.Context(), h.release); err == nil {
		c.world.Go(node.RunSyncPod)
	}
	return err
}
