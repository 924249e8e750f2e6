package playbook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/openshift"
)

// Tasks of upgrade_control_plane.yml that tests may want to name.
const (
	// PauseTask is the pause, of the hops up to 3.9.
	PauseTask = "Wait for master controller service to start on first master"
	// LateTask comes when every master has its new version.
	LateTask = "Reconcile Security Context Constraints"
)

const pauseTime = 15 * time.Second / 40

func (r *run) upgradeControlPlane() {
	masters := r.initialize()
	if r.Failed() {
		return
	}
	if r.target.Bootstraps() {
		r.toStaticPods(masters)
	} else {
		if installed, _ := openshift.FindRelease(r.Node(masters[0]).Installed(r.ServiceType)); r.target.Number == 9 && installed.Number < 8 {
			var transit openshift.Release
			r.Check("Determine the 3.8 version to pass through", masters[:1], func(host string) (err error) {
				transit, err = r.offered(host, "3.8", "")
				return err
			})
			r.pass(masters, transit)
		}
		r.pass(masters, r.target)
	}
	r.Play("Reconcile Cluster Roles and Security Context Constraints")
	r.Task(LateTask, masters[:1], func(string) error {
		return await(r.Process.Context, "the API", func() bool { return r.APIAddress() != "" })
	})
	r.restoreExcluders(masters)
}

// pass takes masters that run as units to a release, and then their nodes.
func (r *run) pass(masters []string, release openshift.Release) {
	r.Play("Prepare the masters for " + release.Minor())
	r.download(masters, release, true)
	for _, host := range masters {
		r.upgradeMaster(host, release, func(n *openshift.Node) error {
			units := n.MasterUnits(release)
			if err := r.retire(n, units); err != nil {
				return err
			}
			// Nothing looks at the controllers after this.
			return r.sh(host, "systemctl daemon-reload\nsystemctl restart %s", strings.Join(units, " "))
		})
		if host == masters[0] {
			r.Pause(PauseTask, host, func() error { return r.World.Pause(r.Process.Context, pauseTime) })
		}
	}
	for _, host := range masters {
		r.Play("Drain and upgrade master nodes")
		r.drained(host, release, func() { r.upgradeNode(host, release) }, "")
	}
}

func (r *run) upgradeMaster(host string, release openshift.Release, restart func(*openshift.Node) error) {
	r.Play("Upgrade master")
	r.hook(host, "openshift_master_upgrade_pre_hook")
	if !release.Bootstraps() {
		r.on(host, "openshift_master : Upgrade master packages", func(*openshift.Node) error { return r.yum(host, release, true, "") })
	}
	r.on(host, "openshift_master : Upgrade the scheduler policy", func(n *openshift.Node) error { return migratePolicy(n, release, r.Variables(host)) })
	r.hook(host, "openshift_master_upgrade_hook")
	r.on(host, "openshift_master : Restart master services", func(n *openshift.Node) error {
		if release.Bootstraps() {
			return restart(n)
		}
		return errors.Join(n.WriteControlPlane(release), restart(n))
	})
	r.hook(host, "openshift_master_upgrade_post_hook")
}

// retire stops and removes the master's units, other than those to keep.
func (r *run) retire(n *openshift.Node, keep []string) error {
	for _, suffix := range []string{"", "-api", "-controllers"} {
		if unit := r.ServiceType + "-master" + suffix; !slices.Contains(keep, unit) {
			if err := r.sh(n.Name, "if [ -e %[1]s ]; then systemctl stop %[2]s; rm %[1]s; systemctl daemon-reload; fi", "/etc/systemd/system/"+unit+".service", unit); err != nil {
				return err
			}
		}
	}
	return nil
}

// toStaticPods is the upgrade to 3.10 and 3.11, which drains nothing.
func (r *run) toStaticPods(masters []string) {
	r.Check("Ensure all node ConfigMaps exist", r.Limited("nodes"), func(host string) error {
		_, err := r.Store.ConfigMaps.Get(openshift.SyncNamespace, r.Variables(host)["openshift_node_group_name"])
		return err
	})
	if r.target.Number == 11 {
		for _, host := range r.workers() {
			r.Play("Restart nodes")
			r.undrained(host, func() {
				r.on(host, "Restart node", func(n *openshift.Node) error { return r.sh(host, "systemctl restart %s", n.Service()) })
				r.awaitReady(host)
			})
		}
	}
	r.Play("Configure components that must be available prior to upgrade")
	r.on(masters[0], "openshift_node_group : Apply the sync and SDN daemon sets", func(*openshift.Node) error {
		r.DeployDaemonSets(r.target)
		return nil
	})
	r.download(masters, r.target, true)
	upgradeNodes := func() {
		for _, host := range masters {
			r.Play("Update master nodes")
			r.undrained(host, func() { r.upgradeNode(host, r.target) })
		}
	}
	// At 3.10 the new kubelet has to be there first, to run the static pods.
	if r.target.Number == 10 {
		upgradeNodes()
	}
	for _, host := range masters {
		r.upgradeMaster(host, r.target, r.startStaticPods)
	}
	if r.target.Number > 10 {
		upgradeNodes()
	}
}

func (r *run) undrained(host string, work func()) {
	if node := r.Node(host); node != nil {
		node.InPlaybook.Store(true)
		defer node.InPlaybook.Store(false)
	}
	work()
}

func (r *run) startStaticPods(n *openshift.Node) error {
	if err := r.retire(n, nil); err != nil {
		return err
	}
	err := r.sh(n.Name, "if rpm -q %[1]s-master; then systemctl disable --now etcd; yum remove -y %[1]s-master; fi", r.ServiceType)
	if err = errors.Join(err, n.WriteControlPlane(r.target)); err != nil {
		return err
	}
	return await(r.Process.Context, "the control plane's pods", func() bool { return n.RunsControlPlane(r.target) })
}

func (r *run) defineGroups() {
	masters := r.initialize()
	r.Play("Setup the node group config maps")
	r.Task("openshift_node_group : Create or update the node ConfigMaps", masters[:min(1, len(masters))], func(host string) (err error) {
		var groups []openshift.GroupDefinition
		if text, defined := r.Variables(host)["openshift_node_groups"]; defined {
			if err := yaml.Unmarshal([]byte(text), &groups); err != nil {
				return fmt.Errorf("openshift_node_groups is not a list of groups: %w", err)
			}
		} else {
			for _, role := range []string{"master", "infra", "compute"} {
				groups = append(groups, openshift.Group{Role: role}.Definition())
			}
		}
		for _, group := range groups {
			r.World.Changef("playbook", "oc apply configmap/%s", group.Name)
			err = errors.Join(err, r.DefineGroup(r.target, group))
		}
		return err
	})
}
