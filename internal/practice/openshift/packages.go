package openshift

import (
	"fmt"
	"slices"

	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

// PlaybookDir is where the openshift-ansible package puts its files.
const PlaybookDir = "/usr/share/ansible/openshift-ansible"

// PlaybookFormat is all that a playbook's file holds: its name, and the release that it is for.
const PlaybookFormat = "# The practice cluster's stand-in for %s of release %s\n"

func (r Release) built(t string, packages ...machine.Package) []machine.Package {
	for i := range packages {
		packages[i].Version, packages[i].Release, packages[i].Repo = r.Version, r.Build, r.Repo(t)
	}
	return packages
}

// NodePackages returns a node's RPMs for the service type t.
func (r Release) NodePackages(t string) []machine.Package {
	program := func(file, name string) map[string]string {
		return map[string]string{file: shell.Binary(name, r.Version)}
	}
	all := []machine.Package{
		{Name: t, Requires: []string{t + "-clients"}, Files: program("/usr/bin/openshift", "openshift")},
		{Name: t + "-clients", Files: program("/usr/bin/oc", "oc")},
	}
	tuned, network := "tuned-profiles-"+t+"-node", machine.Package{Name: t + "-sdn-ovs", Requires: []string{t + "-node", "openvswitch"}}
	switch {
	case r.Bootstraps():
		all = append(all,
			machine.Package{Name: t + "-hyperkube", Files: program("/usr/bin/hyperkube", "hyperkube")},
			machine.Package{
				Name: t + "-node", Requires: []string{t + "-hyperkube"}, Obsoletes: []string{network.Name},
				Files: program("/usr/bin/openshift-node-config", "openshift-node-config"),
			})
	case r.Number >= 8:
		all = append(all, network, machine.Package{Name: t + "-node", Requires: []string{t}, Obsoletes: []string{tuned}})
	default:
		all = append(all, network, machine.Package{Name: t + "-node", Requires: []string{t, tuned}}, machine.Package{Name: tuned})
	}
	for _, name := range []string{t + "-excluder", t + "-docker-excluder"} {
		all = append(all, machine.Package{Name: name, Files: program("/usr/sbin/"+name, name), PostInstall: []string{name, "exclude"}})
	}
	return r.built(t, all...)
}

// MasterPackages returns the RPMs that a master has beside a node's.
func (r Release) MasterPackages(t string) []machine.Package {
	if r.Bootstraps() {
		return nil
	}
	return r.built(t, machine.Package{Name: t + "-master", Requires: []string{t}})
}

// PlaybookPackages returns Ansible and the release's playbooks.
func (r Release) PlaybookPackages(t string) []machine.Package {
	files := map[string]string{}
	add := func(dir, name string) {
		files[PlaybookDir+"/playbooks/"+dir+"/"+name] = fmt.Sprintf(PlaybookFormat, name, r.Minor())
	}
	for _, name := range []string{"upgrade_control_plane.yml", "upgrade_nodes.yml"} {
		add(fmt.Sprint("byo/openshift-cluster/upgrades/v3_", r.Number), name)
	}
	if r.Bootstraps() {
		add("openshift-master", "openshift_node_group.yml")
	}
	const version = "2.6.20"
	return append(r.built(t, machine.Package{Name: "openshift-ansible", Files: files}), machine.Package{
		Name: "ansible", Version: version, Release: "1.el7ae", Repo: machine.BaseRepo,
		Files: map[string]string{"/usr/bin/ansible": shell.Binary("ansible", version), "/usr/bin/ansible-playbook": shell.Binary("ansible-playbook", version)},
	})
}

// daemons are the services beside the node's own, each from the package of its name.
func (r Release) daemons() []machine.Package {
	all := []machine.Package{
		{Name: "docker", Version: machine.DockerVersion, Release: "96.gitb2f74b2.el7"},
		{Name: "dnsmasq", Version: "2.76", Release: "7.el7"},
		{Name: "NetworkManager", Version: "1.12.0", Release: "10.el7_6"},
	}
	if r.Number <= 7 {
		all = append(all, machine.Package{Name: "openvswitch", Version: "2.7.3", Release: "3.el7fdp"})
	} else if !r.Bootstraps() {
		all = append(all, machine.Package{Name: "openvswitch", Version: "2.9.0", Release: "101.el7fdp"})
	}
	for i := range all {
		file, unit := machine.Daemon(all[i].Name)
		all[i].Repo, all[i].Files = machine.BaseRepo, map[string]string{file: unit}
	}
	return all
}

func etcdPackage() machine.Package {
	const version = etcdVersion
	return machine.Package{Name: "etcd", Version: version, Release: "1.el7", Repo: machine.BaseRepo, Files: map[string]string{
		"/usr/bin/etcd":                        shell.Binary("etcd", version),
		"/usr/lib/systemd/system/etcd.service": "[Unit]\nDescription=Etcd Server\n\n[Service]\nType=notify\nExecStart=/usr/bin/etcd\nRestart=on-failure\n",
	}}
}

// Catalog returns every package of every release for a service type.
func Catalog(t string) []machine.Package {
	all := []machine.Package{etcdPackage()}
	for _, r := range releases {
		for _, k := range slices.Concat(r.daemons(), r.NodePackages(t), r.MasterPackages(t), r.PlaybookPackages(t)) {
			if !slices.ContainsFunc(all, func(known machine.Package) bool { return known.Name == k.Name && known.Version == k.Version }) {
				all = append(all, k)
			}
		}
	}
	return all
}
