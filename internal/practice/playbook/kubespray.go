package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/ansible"
	"nodelift/internal/practice/api"
	"nodelift/internal/practice/kubeadm"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

// KubesprayDir is where the playbook host has Kubespray.
const KubesprayDir = "/opt/kubespray"

const sprayFormat = "# The practice cluster's stand-in for Kubespray's %s\n"

// Kubespray finds its facts.yml and its upgrade-cluster.yml.
func Kubespray(p *kubeadm.Platform) Finder {
	return func(content string) (name string, play func(*ansible.Run)) {
		_, _ = fmt.Sscanf(content, sprayFormat, &name) // another file leaves it empty
		plays := map[string]func(*spray){"facts.yml": (*spray).gatherFacts, "upgrade-cluster.yml": (*spray).upgrade}[name]
		if plays == nil {
			return "", nil
		}
		return name, func(a *ansible.Run) { plays(&spray{Run: a, Platform: p}) }
	}
}

// CheckOutKubespray gives a machine Ansible's programs and Kubespray's directory.
func CheckOutKubespray(m *machine.Machine) (err error) {
	var checksums strings.Builder
	for _, release := range slices.Backward(kubeadm.Releases()) {
		fmt.Fprintf(&checksums, "    %s: sha256:%064d\n", release.Number(), 0)
	}
	for name, content := range map[string]string{
		"ansible.cfg":                   "[defaults]\ngathering = smart\nfact_caching = jsonfile\nfact_caching_connection = /tmp\n",
		"galaxy.yml":                    "namespace: kubernetes_sigs\nname: kubespray\nversion: 2.32.0\n",
		"upgrade-cluster.yml":           fmt.Sprintf(sprayFormat, "upgrade-cluster.yml"),
		"playbooks/upgrade_cluster.yml": fmt.Sprintf(sprayFormat, "upgrade-cluster.yml"),
		"playbooks/facts.yml":           fmt.Sprintf(sprayFormat, "facts.yml"),

		"roles/kubespray_defaults/vars/main/checksums.yml": "kubelet_checksums:\n  amd64:\n" + checksums.String(),
	} {
		err = errors.Join(err, m.Files.Put(path.Join(KubesprayDir, name), content, 0o644))
	}
	for _, name := range []string{"ansible", "ansible-playbook"} {
		err = errors.Join(err, m.Files.Put("/usr/bin/"+name, shell.Binary(name, "2.18.9"), 0o755))
	}
	return err
}

// spray is one run of one of Kubespray's playbooks.
type spray struct {
	*ansible.Run
	*kubeadm.Platform
	target kubeadm.Release
}

const (
	controlPlanes = "kube_control_plane"
	clusterHosts  = controlPlanes + ",kube_node"
)

func (s *spray) on(host, task string, do func(*kubeadm.Node) error) {
	s.Task(task, []string{host}, func(string) error { return do(s.Node(host)) })
}

func (s *spray) sh(host, script string) error {
	return runScript(s.Process.Context, s.Host(host), script)
}

func (s *spray) cacheOf(host string) string {
	return path.Join(cmp.Or(s.Process.Env["ANSIBLE_CACHE_PLUGIN_CONNECTION"], "/tmp"), host)
}

func (s *spray) gatherFacts() {
	s.Play("Gather facts")
	s.Check("Gather minimal facts", s.Limited(clusterHosts+",etcd"), func(host string) error {
		if s.Node(host) == nil {
			return fmt.Errorf("could not resolve hostname %s", host)
		}
		return s.Process.FS.Put(s.cacheOf(host), "{}\n", 0o644)
	})
}

func (s *spray) upgrade() {
	hosts := s.Limited(clusterHosts + ",etcd")
	first := hosts[:min(1, len(hosts))]
	s.gatherFacts()
	s.Play("Prepare nodes for upgrade")
	s.Check("Stop if unsupported version of Kubernetes", first, s.chooseTarget)
	s.Task("kubernetes/preinstall : Disable swap", s.Limited(clusterHosts), s.disableSwap)
	s.Check("kubernetes/preinstall : Stop if any host not in '--limit' does not have a fact cache", first, func(string) error {
		uncached := slices.DeleteFunc(s.Hosts(clusterHosts), func(host string) bool { return s.Process.FS.Exists(s.cacheOf(host)) })
		if len(uncached) > 0 {
			return fmt.Errorf("--limit needs a populated facts cache: run facts.yml without it first. These hosts are not cached: %v", uncached)
		}
		return nil
	})
	s.Play("Install etcd")
	for _, host := range s.Limited("etcd") {
		s.on(host, "etcd : Restart etcd", s.upgradeEtcd)
	}
	masters := s.Limited(controlPlanes)
	for _, host := range masters {
		s.Play("Handle upgrades to control plane components first to maintain backwards compat.")
		s.upgradeNode(host, func() { s.upgradeControlPlane(host) })
	}
	for _, host := range s.Limited("kube_node") {
		if !slices.Contains(masters, host) {
			s.Play("Finally handle worker upgrades, based on given batch size")
			s.upgradeNode(host, func() {})
		}
	}
}

// chooseTarget takes the newest release that it has checksums for, unless kube_version names another, without a v.
func (s *spray) chooseTarget(host string) error {
	releases := kubeadm.Releases()
	wanted := cmp.Or(s.Variables(host)["kube_version"], releases[len(releases)-1].Number())
	i := slices.IndexFunc(releases, func(r kubeadm.Release) bool { return r.Number() == wanted })
	if i < 0 {
		return fmt.Errorf("'dict object' has no attribute '%s'", wanted)
	}
	s.target = releases[i]
	return nil
}

var swapEntry = regexp.MustCompile(`(?m)^[^#\s]\S*\s+(swap|none)\s+swap\s.*\n?`)

// disableSwap does not wait for a drain.
func (s *spray) disableSwap(host string) error {
	n := s.Node(host)
	if !s.Variables(host).Bool("kubelet_fail_swap_on", true) {
		return nil
	}
	script := "[ -L /etc/systemd/system/swap.target ] || systemctl mask swap.target"
	if len(n.Swaps()) > 0 {
		script += "\nswapoff -a"
	}
	return errors.Join(n.Files.WriteFile("/etc/fstab", swapEntry.ReplaceAllString(n.Files.Text("/etc/fstab"), ""), 0o644), s.sh(host, script))
}

func (s *spray) upgradeEtcd(n *kubeadm.Node) error {
	if n.Has("etcd", s.target) {
		return nil
	}
	return errors.Join(n.InstallEtcd(s.target), s.sh(n.Name, "systemctl restart etcd"))
}

// upgradeNode leaves alone the cordon of a node that has one or is not Ready, and does not drain it.
func (s *spray) upgradeNode(host string, more func()) {
	variables, needsCordoning := s.Variables(host), false
	s.Check("upgrade/pre-upgrade : Set if node needs cordoning", []string{host}, func(string) error {
		node, err := s.Store.Nodes.Get("", host)
		needsCordoning = err == nil && api.ReadyCondition(node).Status == corev1.ConditionTrue && !node.Spec.Unschedulable || variables.Bool("upgrade_node_always_cordon", false)
		return nil
	})
	if needsCordoning {
		s.setUnschedulable(host, "upgrade/pre-upgrade : Cordon node", "cordon")
	}
	if needsCordoning && variables.Bool("drain_nodes", true) {
		s.on(host, "upgrade/pre-upgrade : Drain node", func(*kubeadm.Node) error {
			s.World.Changef("playbook", "kubectl drain --force --ignore-daemonsets --delete-emptydir-data %s", host)
			return evictAll(s.Process.Context, s.Store, host)
		})
	}
	s.on(host, "kubernetes/node : Restart kubelet", s.upgradeKubelet)
	more()
	if needsCordoning {
		s.setUnschedulable(host, "upgrade/post-upgrade : Uncordon node", "uncordon")
	}
}

func (s *spray) setUnschedulable(host, task, verb string) {
	s.on(host, task, func(*kubeadm.Node) error {
		s.World.Changef("playbook", "kubectl %s %s", verb, host)
		s.Store.Nodes.Edit("", host, func(node *corev1.Node) { node.Spec.Unschedulable = verb == "cordon" })
		return nil
	})
}

func (s *spray) upgradeKubelet(n *kubeadm.Node) error {
	current := n.Has("kubelet", s.target)
	if err := n.Spray(s.target); err != nil || current {
		return err
	}
	if err := s.sh(n.Name, "systemctl daemon-reload\nsystemctl restart kubelet"); err != nil {
		return err
	}
	// This stands for the minutes that the tasks after it take.
	return await(s.Process.Context, "the kubelet", n.Reported)
}

func (s *spray) upgradeControlPlane(host string) {
	task, command := "Upgrade other control plane nodes", "upgrade node"
	if host == s.Hosts(controlPlanes)[0] {
		task, command = "Upgrade first control plane node", "upgrade apply -y "+s.target.String()
	}
	s.on(host, "kubernetes/control-plane : Ensure kube-apiserver is up before upgrade", func(n *kubeadm.Node) error {
		return await(s.Process.Context, "the API server", n.RunsControlPlane)
	})
	s.on(host, "kubernetes/control-plane : Kubeadm | "+task+" to "+s.target.Number(), func(*kubeadm.Node) error {
		return s.sh(host, kubeadm.BinDir+"kubeadm "+command)
	})
}
