package practice

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/kubeadm"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/playbook"
)

const zones = 3

// kubeadmSite builds a cluster as kubeadm would have.
type kubeadmSite struct {
	*Cluster
	platform         *kubeadm.Platform
	control, workers kubeadm.Release
}

func (c *Cluster) planKubeadm() (site, error) {
	s, k := c.scenario, &kubeadmSite{Cluster: c}
	var controlKnown, workersKnown bool
	k.control, controlKnown = kubeadm.FindRelease(s.MasterVersion)
	if k.workers, workersKnown = kubeadm.FindRelease(s.WorkerVersion); !controlKnown || !workersKnown {
		return nil, fmt.Errorf("the practice cluster lacks Kubernetes %q or %q", s.MasterVersion, s.WorkerVersion)
	}
	c.planHosts(master, "cp%d", s.Masters)
	c.planHosts(member, "etcd%d", s.ExternalEtcd)
	c.planHosts(compute, "node%02d", s.Compute)
	return k, nil
}

func (k *kubeadmSite) admin() pki.Identity { return kubeadm.Admin }

func (k *kubeadmSite) prepare(f *fleet.Fleet) (machine.Spec, error) {
	f.APIHost, f.APIPort = kubeadm.APIHost, kubeadm.APIPort
	if k.scenario.ExternalEtcd > 0 {
		f.EtcdMembers = k.Hosts(member)
	}
	k.platform = &kubeadm.Platform{Fleet: f, RPM: k.scenario.RPM, Kubespray: k.scenario.Kubespray}
	k.vendor.Find = playbook.Kubespray(k.platform)
	system := machine.Debian()
	if k.scenario.RPM {
		system = machine.Rocky()
	}
	spec := machine.Spec{OS: system, Catalog: append(kubeadm.Catalog(k.scenario.RPM), system.NextKernel), Published: kubeadm.Published}
	return spec, k.platform.Init(k.control)
}

func (k *kubeadmSite) build(h *host, _ *rand.Rand) (err error) {
	node := k.platform.Add(h.machine)
	if h.role == member || k.scenario.Kubespray && slices.Contains(k.fleet.EtcdMembers, h.name) {
		if err := node.InstallEtcd(k.control); err != nil {
			return err
		}
	}
	if k.scenario.Kubespray && h == k.playbookHost() {
		k.vendor.Install(h.machine)
	}
	switch h.role {
	case master:
		var taints []corev1.Taint
		if k.scenario.Compute > 0 {
			taints = []corev1.Taint{{Key: kubeadm.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
		}
		err = node.Join(k.control, map[string]string{}, taints)
	case compute:
		zone := fmt.Sprintf("zone-%c", 'a'+(h.number-1)%zones)
		err = node.Join(k.workers, map[string]string{corev1.LabelTopologyZone: zone}, nil)
	}
	if err == nil {
		err = node.Boot(k.world.Context())
	}
	if err != nil || !k.scenario.hasSwap(h) {
		return err
	}
	// Swap came after the kubelet's start, which would not have survived it.
	return h.machine.AddSwapFile()
}

func (k *kubeadmSite) addWorkloads() (err error) {
	s := k.scenario
	dns := func(t *corev1.PodTemplateSpec) {
		t.Labels["k8s-app"] = "kube-dns"
		t.Spec.Tolerations = []corev1.Toleration{{Key: kubeadm.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
	}
	err = errors.Join(
		k.createWorkload(Workload{Namespace: "kube-system", Name: "coredns", Replicas: 2, Customize: dns}),
		k.createWorkload(Workload{Namespace: "shop", Name: "frontend", Replicas: max(3, s.Compute)}),
		k.createWorkload(Workload{Kind: StatefulSet, Namespace: "shop", Name: "orders-db", Replicas: 2}))
	// A budget could never be met while the only node for its pods is drained.
	if s.Compute > 1 || s.Compute == 0 && s.Masters > 1 {
		err = errors.Join(err, k.createBudget(Budget{Namespace: "shop", Name: "frontend", App: "frontend", MaxUnavailable: "50%"}),
			k.createBudget(Budget{Namespace: "shop", Name: "orders-db", App: "orders-db", MinAvailable: "1"}))
	}
	if s.Obstacles {
		err = errors.Join(err, k.createObstacles())
	}
	return err
}

func (k *kubeadmSite) nodeSelector(Workload) map[string]string { return nil }

func (k *kubeadmSite) finish() error {
	if !k.scenario.Kubespray {
		return nil
	}
	return errors.Join(playbook.CheckOutKubespray(k.playbookHost().machine), k.vendor.CopyInventory(k.playbookHost().machine))
}

func (k *kubeadmSite) stopEtcd(host string) error { return k.platform.Node(host).StopEtcd() }

func (k *kubeadmSite) inventory() string {
	var all strings.Builder
	for _, h := range k.hosts {
		fmt.Fprintln(&all, h.inventoryLine())
	}
	nodes := k.Workers()
	if len(nodes) == 0 {
		nodes = k.Hosts(master)
	}
	variables := k.accessVariables()
	if k.scenario.Kubespray {
		variables = append(variables, "kube_version="+k.control.Number(), "nodelift_playbook_host="+k.playbookHost().name, "nodelift_playbook_dir="+playbook.KubesprayDir)
	}
	return fmt.Sprintf("[all]\n%s\n[all:vars]\n%s\n\n[kube_control_plane]\n%s\n\n[etcd]\n%s\n\n[kube_node]\n%s\n", &all,
		strings.Join(slices.Concat(variables, k.scenario.Variables), "\n"),
		strings.Join(k.Hosts(master), "\n"), strings.Join(k.fleet.EtcdMembers, "\n"), strings.Join(nodes, "\n"))
}
