// Package openshift puts OpenShift 3.x on practice machines: its packages and
// files, the node's programs, and the sync pod.
package openshift

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

// Release is one minor version of OpenShift.
type Release struct {
	Minor, Version, Build string
	Kubernetes            string
	// Bootstraps says that the node runs hyperkube and gets its certificates and configuration from the cluster.
	Bootstraps bool
}

var releases = []Release{
	{Minor: "3.9", Version: "3.9.102", Build: "1.git.0.6411f52.el7", Kubernetes: "v1.9.1+a0ce1bc657"},
	{Minor: "3.10", Version: "3.10.181", Build: "1.git.0.3ab4b3d.el7", Kubernetes: "v1.10.0+b81c8f8", Bootstraps: true},
}

// FindRelease takes a minor or an exact version.
func FindRelease(version string) (Release, bool) {
	i := slices.IndexFunc(releases, func(r Release) bool { return r.Minor == version || r.Version == version })
	if i < 0 {
		return Release{}, false
	}
	return releases[i], true
}

// Repo is the repository that holds the release.
func (r Release) Repo() string { return "rhel-7-server-ose-" + r.Minor + "-rpms" }

// ServerVersions are what the release's API server reports.
func (r Release) ServerVersions() (kubernetes, openshift version.Info) {
	info := func(git string) version.Info {
		parts := strings.Split(git[1:], ".")
		return version.Info{Major: parts[0], Minor: parts[1] + "+", GitVersion: git, Platform: "linux/amd64"}
	}
	return info(r.Kubernetes), info("v" + r.Version)
}

// packages returns the release's RPMs, whose names all start with the service type t.
func (r Release) packages(t string) []machine.Package {
	program := func(file, name string) map[string]string {
		return map[string]string{file: shell.Binary(name, r.Version)}
	}
	all := []machine.Package{
		{Name: t, Requires: []string{t + "-clients"}, Files: program("/usr/bin/openshift", "openshift")},
		{Name: t + "-clients", Files: program("/usr/bin/oc", "oc")},
	}
	if r.Bootstraps {
		all = append(all,
			machine.Package{Name: t + "-hyperkube", Files: program("/usr/bin/hyperkube", "hyperkube")},
			machine.Package{
				Name: t + "-node", Requires: []string{t + "-hyperkube"}, Obsoletes: []string{t + "-sdn-ovs"},
				Files: program("/usr/bin/openshift-node-config", "openshift-node-config"),
			})
	} else {
		all = append(all,
			machine.Package{Name: t + "-node", Requires: []string{t}},
			machine.Package{Name: t + "-sdn-ovs", Requires: []string{t + "-node", "openvswitch"}})
	}
	for _, name := range []string{t + "-excluder", t + "-docker-excluder"} {
		all = append(all, machine.Package{Name: name, Files: program("/usr/sbin/"+name, name), PostInstall: []string{name, "exclude"}})
	}
	for i := range all {
		all[i].Version, all[i].Release, all[i].Repo = r.Version, r.Build, r.Repo()
	}
	return all
}

// daemons are the services beside the node's own, each from the package of its name.
func (r Release) daemons() []machine.Package {
	all := []machine.Package{
		{Name: "docker", Version: machine.DockerVersion, Release: "96.gitb2f74b2.el7"},
		{Name: "dnsmasq", Version: "2.76", Release: "7.el7"},
		{Name: "NetworkManager", Version: "1.12.0", Release: "10.el7_6"},
	}
	if !r.Bootstraps {
		all = append(all, machine.Package{Name: "openvswitch", Version: "2.9.0", Release: "101.el7fdp"})
	}
	for i := range all {
		file, unit := machine.Daemon(all[i].Name)
		all[i].Repo, all[i].Files = machine.BaseRepo, map[string]string{file: unit}
	}
	return all
}

// Catalog returns every package of every release for a service type.
func Catalog(serviceType string) []machine.Package {
	all := releases[0].daemons()
	for _, r := range releases {
		all = append(all, r.packages(serviceType)...)
	}
	return all
}
