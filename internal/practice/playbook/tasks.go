package playbook

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"nodelift/internal/practice/ansible"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/openshift"
	"nodelift/internal/practice/sim"
)

const (
	poll = 10 * time.Millisecond
	// patience stands for the waits of several minutes.
	patience = 20 * time.Second
)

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
	var output sim.Lines
	log := output.Writer()
	err := r.Node(host).Shell.Session(r.Process.Context, true, nil, log, log).Script("set -e\n" + fmt.Sprintf(format, args...))
	if lines := output.All(); err != nil && len(lines) > 0 {
		return fmt.Errorf("%s (%w)", lines[len(lines)-1].Text, err)
	}
	return err
}

// await polls until reached, and then returns nil, or until its patience ends.
func (r *run) await(what string, reached func() bool) error {
	for deadline := time.Now().Add(patience); !reached(); {
		if time.Now().After(deadline) {
			return fmt.Errorf("timed out waiting for %s", what)
		}
		if err := sim.Sleep(r.Process.Context, poll); err != nil {
			return err
		}
	}
	return nil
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
