package openshift

import (
	"slices"
	"strings"

	"nodelift/internal/version"
)

var (
	v38  = version.New(3, 8)
	v39  = version.New(3, 9)
	v310 = version.New(3, 10)
	v311 = version.New(3, 11)
)

// hop is what is particular to reaching one release, from the one before or from an older patch of its own.
type hop struct {
	to version.Version
	// via is the release that the masters pass through on the way.
	via []version.Version
	// packages are a node's, with T for the deployment type's prefix. Masters up to 3.9 add T-master.
	packages     []string
	oldestDocker string
	// oldestAnsible runs the release's playbooks, and ansibleLimit is the first that no longer does.
	oldestAnsible, ansibleLimit string
	// drainsMasters is true where the playbook drains them.
	drainsMasters bool
	// restartsAllNodes is true where the control-plane playbook restarts the node service everywhere, undrained.
	restartsAllNodes bool
}

// hops lists the releases that a cluster can rest at, in order.
var hops = []hop{
	{to: version.New(3, 6), packages: []string{"T", "T-node", "T-sdn-ovs", "T-clients", "tuned-profiles-T-node"}, oldestDocker: "1.12", oldestAnsible: "2.2.2", drainsMasters: true},
	{to: version.New(3, 7), packages: []string{"T", "T-node", "T-sdn-ovs", "T-clients", "tuned-profiles-T-node"}, oldestDocker: "1.12", oldestAnsible: "2.3.2", drainsMasters: true},
	{to: v39, via: []version.Version{v38}, packages: []string{"T", "T-node", "T-sdn-ovs", "T-clients"}, oldestDocker: "1.12", oldestAnsible: "2.4.3", ansibleLimit: "2.8", drainsMasters: true},
	{to: v310, packages: []string{"T", "T-hyperkube", "T-node", "T-clients"}, oldestDocker: "1.13", oldestAnsible: "2.4.3", ansibleLimit: "2.8"},
	{to: v311, packages: []string{"T", "T-hyperkube", "T-node", "T-clients"}, oldestDocker: "1.13", oldestAnsible: "2.5.7", restartsAllNodes: true},
}

// hopTo returns the zero hop for a version that is no release.
func hopTo(target version.Version) hop {
	if i := slices.IndexFunc(hops, func(h hop) bool { return h.to == target.Minor() }); i >= 0 {
		return hops[i]
	}
	return hop{}
}

// releasesAfter returns the releases that lie past v.
func releasesAfter(v version.Version) (releases []version.Version) {
	for _, h := range hops {
		if v.Minor().Before(h.to) {
			releases = append(releases, h.to)
		}
	}
	return releases
}

func (h hop) playbook(name string) string {
	return "playbooks/byo/openshift-cluster/upgrades/v" + strings.ReplaceAll(h.to.String(), ".", "_") + "/" + name + ".yml"
}

// bootstraps reports whether a release's nodes get their configuration from the cluster.
func bootstraps(release version.Version) bool { return !release.Before(v310) }

func kubernetesOf(release version.Version) version.Version {
	return version.New(1, release.MinorNumber())
}

func releaseOf(kubernetes version.Version) version.Version {
	if kubernetes.IsZero() {
		return kubernetes
	}
	return version.New(3, kubernetes.MinorNumber())
}

func join(versions []version.Version, separator string) string {
	texts := make([]string, len(versions))
	for i, v := range versions {
		texts[i] = v.String()
	}
	return strings.Join(texts, separator)
}
