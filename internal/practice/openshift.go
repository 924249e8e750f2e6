package practice

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/playbook"
)

// openshiftSite builds a cluster as openshift-ansible would have.
type openshiftSite struct {
	*Cluster
	platform *openshift.Platform
	releases map[string]openshift.Release // by role
}

func (c *Cluster) planOpenShift() (site, error) {
	s := c.scenario
	c.openshift = &openshiftSite{Cluster: c, releases: map[string]openshift.Release{}}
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
			return nil, fmt.Errorf("the practice cluster has no %s of OpenShift %q", kind.role, kind.version)
		}
		if s.OlderPatch {
			release = release.OldestPatch()
		}
		c.openshift.releases[kind.role] = release
		c.planHosts(kind.role, kind.pattern, kind.count)
	}
	return c.openshift, nil
}

func (c *openshiftSite) admin() pki.Identity { return openshift.Admin }

func (c *openshiftSite) prepare(f *fleet.Fleet) (spec machine.Spec, err error) {
	_, serviceType := c.scenario.deployment()
	f.APIHost, f.APIPort = openshift.APIHost, openshift.APIPort
	c.platform = &openshift.Platform{Fleet: f, ServiceType: serviceType}
	c.platform.WatchRequests()
	c.vendor.Find = playbook.OpenShift(c.platform)
	if release := c.releases[master]; release.Bootstraps() {
		c.platform.DeployDaemonSets(release)
		for _, group := range c.groups() {
			err = errors.Join(err, c.platform.DefineGroup(release, group))
		}
	}
	return machine.Spec{OS: machine.RHEL7(), Catalog: openshift.Catalog(serviceType), Published: openshift.Published}, err
}

func (c *openshiftSite) group(role string) openshift.Group {
	if role == master {
		return openshift.Group{Role: role}
	}
	return openshift.Group{Role: role, KubeletArguments: c.scenario.KubeletArguments}
}

func (c *openshiftSite) groups() (groups []openshift.GroupDefinition) {
	for _, role := range []string{master, infra, compute} {
		groups = append(groups, c.group(role).Definition())
	}
	return groups
}

func (c *openshiftSite) build(h *host, random *rand.Rand) (err error) {
	s, release := c.scenario, c.releases[h.role]
	if s.hasSwap(h) {
		err = h.machine.AddSwapFile()
	}
	atomic := slices.Contains(s.Atomic, h.name)
	if atomic {
		err = errors.Join(err, h.machine.Files.Put("/run/ostree-booted", "", 0o644))
	}
	node, failed := c.platform.Install(h.machine, release, c.group(h.role), atomic || slices.Contains(s.Containerized, h.name))
	if err = errors.Join(err, failed, c.arrange(h, node, random)); err != nil {
		return err
	}
	err = node.Boot(c.world.Context(), release)
	if err != nil && s.StrandedFrom != "" && h.role == master {
		before, _ := openshift.FindRelease(s.StrandedFrom)
		return node.Strand(before)
	}
	return err
}

// arrange gives a host what is particular to the scenario, before it boots.
func (c *openshiftSite) arrange(h *host, node *openshift.Node, random *rand.Rand) (err error) {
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
		err = h.machine.Files.WriteFile(openshift.PolicyFile, c.releases[h.role].CustomPolicy(), 0o644)
	}
	if s.CachedVersion {
		err = errors.Join(err, playbook.CacheVersion(node, c.releases[h.role]))
	}
	return err
}

func (c *openshiftSite) finish() error {
	c.forgetOwners()
	return errors.Join(c.EnableRepository(c.scenario.Target), c.vendor.CopyInventory(c.playbookHost().machine))
}

func (c *openshiftSite) stopEtcd(host string) error {
	return c.fleet.Host(host).StopEtcd(openshift.EtcdManifest)
}

func (c *openshiftSite) inventory() string {
	var masters, nodes, balancers strings.Builder
	for _, h := range c.hosts {
		line := h.inventoryLine()
		if h.role == balancer {
			fmt.Fprintln(&balancers, line)
			continue
		}
		if slices.Contains(c.scenario.Containerized, h.name) {
			line += " containerized=true"
		}
		fmt.Fprintf(&nodes, "%s openshift_node_group_name=%s\n", line, c.group(h.role).Name())
		if h.role == master {
			fmt.Fprintln(&masters, h.name)
		}
	}
	deploymentType, _ := c.scenario.deployment()
	variables := slices.Concat(c.accessVariables(), []string{
		"openshift_deployment_type=" + deploymentType,
		"openshift_release=" + c.scenario.Target,
		"openshift_master_cluster_hostname=" + openshift.APIHost,
		"nodelift_playbook_host=" + c.playbookHost().name,
	}, c.scenario.Variables)
	if len(c.scenario.KubeletArguments) > 0 {
		var groups strings.Builder
		encoder := json.NewEncoder(&groups)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(c.groups()) // plain strings cannot fail
		variables = append(variables, "openshift_node_groups="+strings.TrimSpace(groups.String()))
	}
	return fmt.Sprintf(`[OSEv3:children]
masters
etcd
nodes
lb

[OSEv3:vars]
%s

[masters]
%s
[etcd]
%[2]s
[nodes]
%s
[lb]
%s`, strings.Join(variables, "\n"), &masters, &nodes, &balancers)
}
