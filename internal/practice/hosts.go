package practice

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/playbook"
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

func (h *host) isWorker() bool { return h.role == infra || h.role == compute }

func (c *Cluster) planHosts() error {
	s := c.scenario
	if s.Masters < 1 {
		return errors.New("a scenario needs a master")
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
		if !known {
			return fmt.Errorf("the practice cluster has no %s of OpenShift %q", kind.role, kind.version)
		}
		if s.OlderPatch {
			release = release.OldestPatch()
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

func (c *Cluster) groups() (groups []openshift.GroupDefinition) {
	for _, role := range []string{master, infra, compute} {
		groups = append(groups, c.group(role).Definition())
	}
	return groups
}

func (c *Cluster) playbookHost() *host { return c.hosts[c.scenario.LoadBalancers] }

func (c *Cluster) startHosts(key ssh.PublicKey, seed uint64) error {
	s := c.scenario
	catalog := openshift.Catalog(c.platform.ServiceType)
	var all errgroup.Group
	all.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, h := range c.hosts {
		spec := machine.Spec{
			Name: h.name, IP: h.ip, MemoryGiB: memoryGiB, Catalog: catalog, Published: openshift.Published,
			Swap: s.Swap && h.isWorker() || s.MasterSwap && h.role == master,
		}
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
	s, dir := c.scenario, c.file("fs", h.name)
	if err = os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if h.machine, err = machine.New(c.world, dir, spec); err != nil || h.role == balancer {
		return err
	}
	atomic := slices.Contains(s.Atomic, h.name)
	if atomic {
		err = h.machine.Files.Put("/run/ostree-booted", "", 0o644)
	}
	node, failed := c.platform.Install(h.machine, h.release, c.group(h.role), atomic || slices.Contains(s.Containerized, h.name))
	if err = errors.Join(err, failed, c.arrange(h, node, random)); err != nil {
		return err
	}
	err = node.Boot(c.world.Context(), h.release)
	if err != nil && s.StrandedFrom != "" && h.role == master {
		before, _ := openshift.FindRelease(s.StrandedFrom)
		return node.Strand(c.world.Context(), before)
	}
	return err
}

// arrange gives a host what is particular to the scenario, before it boots.
func (c *Cluster) arrange(h *host, node *openshift.Node, random *rand.Rand) (err error) {
	s := c.scenario
	node.SyncDelay = s.MinSyncDelay + time.Duration(random.Float64()*float64(s.MaxSyncDelay-s.MinSyncDelay))
	if h.isWorker() {
		node.StaleConfig.Store(s.StaleConfig)
		if s.StaleAnnotations {
			node.LeaveAnnotation(c.group(h.role), random.IntN(2) == 0)
		}
		if s.Strangers {
			node.AttractStrangers(random.Uint32())
		}
		return nil
	}
	if h == c.playbookHost() {
		c.vendor.Install(h.machine)
	}
	if s.CustomPolicy {
		err = h.machine.Files.WriteFile(openshift.PolicyFile, h.release.CustomPolicy(), 0o644)
	}
	if s.CachedVersion {
		err = errors.Join(err, playbook.CacheVersion(node, h.release))
	}
	return err
}
