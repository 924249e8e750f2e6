package playbook

import (
	"cmp"
	"fmt"
	"strings"

	"nodelift/internal/practice/ansible"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
)

// OpenShift finds the playbooks of openshift-ansible.
func OpenShift(p *openshift.Platform) Finder {
	return func(content string) (string, func(*ansible.Run)) {
		var name, minor string
		_, _ = fmt.Sscanf(content, openshift.PlaybookFormat, &name, &minor) // another file leaves them empty
		target, known := openshift.FindRelease(minor)
		plays := map[string]func(*run){
			"upgrade_control_plane.yml": (*run).upgradeControlPlane,
			"upgrade_nodes.yml":         (*run).upgradeNodes,
			"openshift_node_group.yml":  (*run).defineGroups,
		}[name]
		if !known || plays == nil {
			return "", nil
		}
		return name, func(a *ansible.Run) { plays(&run{Run: a, Platform: p, target: target}) }
	}
}

// run is one run of one of the playbooks.
type run struct {
	*ansible.Run
	*openshift.Platform
	// target is the playbook's own release, at the patch that it has chosen to install.
	target openshift.Release
}

// on is a task on one host.
func (r *run) on(host, task string, do func(*openshift.Node) error) {
	r.Task(task, []string{host}, func(string) error { return do(r.Node(host)) })
}

// sh runs a script on a host as root.
func (r *run) sh(host, format string, args ...any) error {
	return runScript(r.Process.Context, r.Host(host), fmt.Sprintf(format, args...))
}

// hook shows a hook of the inventory as a task. Its file is not read.
func (r *run) hook(host, variable string) {
	if file := r.Variables(host)[variable]; file != "" {
		r.on(host, "Run "+variable+" "+file, func(*openshift.Node) error {
			r.World.Changef(host, "hook %s %s", variable, file)
			return nil
		})
	}
}

// initialize checks the hosts and the inventory, and chooses the version. It returns the masters.
func (r *run) initialize(workers ...string) (masters []string) {
	masters = r.Limited("masters")
	r.Play("Initialize host facts")
	r.Check("Evaluate groups - masters are required", []string{"localhost"}, func(string) error {
		if len(masters) == 0 {
			return fmt.Errorf("no host of masters is among %v", r.Limited("all"))
		}
		return nil
	})
	r.Check("Gathering Facts", append(workers, masters...), func(host string) error {
		if r.Node(host) == nil {
			return fmt.Errorf("could not resolve hostname %s", host)
		}
		return nil
	})
	r.Check("Determine the version to upgrade to", masters[:min(1, len(masters))], func(host string) (err error) {
		variables, minor := r.Variables(host), r.target.Minor()
		if release := strings.TrimPrefix(variables["openshift_release"], "v"); release != "" && !strings.HasPrefix(release+".", minor+".") {
			return fmt.Errorf("openshift_release is %s which is not a valid release for a %s upgrade", release, minor)
		}
		r.target, err = r.offered(host, minor, variables["openshift_pkg_version"])
		return err
	})
	return masters
}

// offered returns the newest release of a minor that a host's repositories have, unless a pin names another.
func (r *run) offered(host, minor, pin string) (openshift.Release, error) {
	node := r.Node(host)
	spec := node.Service() + cmp.Or(pin, "-"+minor+".") + "*"
	release, found := openshift.FindRelease(node.Offered(spec))
	if !found || release.Minor() != minor {
		return r.target, fmt.Errorf("package %s not found for %s", spec, minor)
	}
	return release, nil
}

// yum installs or downloads a release's packages, with the excluder lifted. It stays so until restoreExcluders.
func (r *run) yum(host string, release openshift.Release, isMaster bool, options string) error {
	if r.Node(host).Containerized(release) {
		return r.sh(host, "docker pull registry.practice.test/openshift3/ose-node:v%s", release.Version)
	}
	packages := release.NodePackages(r.ServiceType)
	if isMaster {
		packages = append(packages, release.MasterPackages(r.ServiceType)...)
	}
	return r.sh(host, "%[1]s\nyum install -y %[2]s %[3]s\n%[1]s", r.excluder("unexclude"), options, specs(packages))
}

func specs(packages []machine.Package) string {
	names := make([]string, len(packages))
	for i, k := range packages {
		names[i] = k.Name + "-" + k.Version
	}
	return strings.Join(names, " ")
}

func (r *run) excluder(verb string) string {
	return fmt.Sprintf("[ ! -x /sbin/%[1]s-excluder ] || /sbin/%[1]s-excluder %s", r.ServiceType, verb)
}

func (r *run) download(hosts []string, release openshift.Release, areMasters bool) {
	r.Task("openshift_node : Download the packages", hosts, func(host string) error { return r.yum(host, release, areMasters, "--downloadonly") })
}

func (r *run) restoreExcluders(hosts []string) {
	r.Play("Re-enable excluders")
	r.Task("openshift_excluder : Enable openshift excluder", hosts, func(host string) error { return r.sh(host, "%s", r.excluder("exclude")) })
}
