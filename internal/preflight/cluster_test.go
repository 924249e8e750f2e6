package preflight_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"nodelift/internal/etcd"
	"nodelift/internal/facts"
	"nodelift/internal/forecast"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/packages"
	"nodelift/internal/platform/kubeadm"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/inventory"
)

const configPath = "/var/lib/kubelet/config.yaml"

const (
	day           = 24 * time.Hour
	kubeletConfig = "kind: KubeletConfiguration\nsystemReserved: {cpu: 250m, memory: 1Gi}\n"
	manifests     = "/etc/kubernetes/manifests/"
	kubeadmFlags  = "/var/lib/kubelet/kubeadm-flags.env"
)

var now = time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)

// cluster is the facts of a healthy kubeadm cluster, one minor before its target.
type cluster struct {
	*preflight.Input
	cp, worker *facts.Host
}

func healthy(t testing.TB, targetMinor, workers int) cluster {
	t.Helper()
	current, target := fmt.Sprintf("1.%d.3", targetMinor-1), fmt.Sprintf("1.%d.4", targetMinor)
	inv, err := inventory.Load(t.Context(), inventory.Options{Sources: []string{"cp," + workerNames(workers)}})
	if err != nil {
		t.Fatal(err)
	}
	platform := kubeadm.Platform{}
	in := &preflight.Input{Rules: platform, Choices: preflight.Choices{Operation: preflight.Upgrade}, Began: now, Surveyed: true, Cluster: &facts.Cluster{
		Layout: platform.Layout(),
		API:    &facts.API{Release: version.Of(current), Taken: now, ConfigMaps: map[kube.ConfigMapKey]*corev1.ConfigMap{}},
		Etcd:   &etcd.Health{},
	}}
	for id := range uint64(3) {
		in.Etcd.Members = append(in.Etcd.Members, etcd.Status{ID: id + 1, Name: fmt.Sprint("etcd", id+1), Leader: 1, Version: version.Of("3.5.26")})
	}
	for _, listed := range inv.Hosts() {
		h := healthyHost(listed, current, target)
		in.Hosts, in.API.Nodes = append(in.Hosts, h), append(in.API.Nodes, h.Node)
	}
	c := cluster{in, in.Hosts[0], in.Hosts[1]}
	c.cp.Roles = inventory.Roles{ControlPlane: true}
	c.cp.Server = &facts.Server{Version: version.Of(current)}
	c.cp.Images = []facts.Image{{Name: "registry.test/kube-apiserver:v" + target, Found: true}}
	answer(c.cp, "apiserver", "image: registry.test/kube-apiserver:v"+current)
	answer(c.cp, "stacked-etcd", "")
	answer(c.cp, "static-pods", manifests+"etcd.yaml\n"+manifests+"kube-apiserver.yaml\n")
	answer(c.cp, manifests+"kube-apiserver.yaml", "    - --secure-port=6443\n    - --authorization-mode=Node,RBAC\n")
	c.setConfigMap("kubelet-config", "kubelet", kubeletConfig)
	c.setClusterConfiguration("")
	in.API.Forecast = forecast.New(forecast.Snapshot{Server: in.API.Release, Nodes: in.API.Nodes})
	in.Aim([]version.Version{version.Of(target)})
	return c
}

func workerNames(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("w", i+1)
	}
	return strings.Join(names, ",")
}

func healthyHost(listed *inventory.Host, current, target string) *facts.Host {
	node := &corev1.Node{Status: corev1.NodeStatus{
		NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + current, ContainerRuntimeVersion: "containerd://1.6.20~ds1"},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}, {Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse}},
		Capacity:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("16Gi"), corev1.ResourceCPU: resource.MustParse("4")},
	}}
	node.Name, node.Status.Allocatable = listed.Name, node.Status.Capacity
	h := &facts.Host{
		Host: listed, Roles: inventory.Roles{Worker: true}, Selected: true, Node: node,
		Offers: packages.Offers{"kubeadm": {target + "-1.1"}, "kubelet": {target + "-1.1"}},
		Details: &facts.Details{Clock: &facts.Clock{}, Certificates: []facts.Certificates{{
			CertificateFile: facts.CertificateFile{Path: "/pki/server.crt"}, List: []facts.Certificate{{NotBefore: now.Add(-day), NotAfter: now.Add(89 * day)}},
		}}},
		Machine: &facts.Machine{
			Root: true, Unit: host.Unit{Loaded: true, Running: true, ActiveState: "active", SubState: "running"}, Answers: host.Answers{},
			Installed: map[string]string{"kubeadm": current + "-1.1", "kubelet": current + "-1.1"},
			Disks:     []facts.Disk{{Path: "/var", Free: 50 << 30, Inodes: 1e6, FreeInodes: 9e5}},
		},
	}
	answer(h, "cgroups", "cgroup2fs\n")
	answer(h, configPath, kubeletConfig)
	return h
}

func answer(h *facts.Host, probe, text string) {
	h.Machine.Answers[probe] = host.Answer{Text: text, OK: true}
	if probe == configPath {
		h.Machine.Kubelet = kubeadm.Platform{}.Layout().ReadKubelet(h.Machine)
	}
}

func (c cluster) setConfigMap(name, key, content string) {
	c.API.ConfigMaps[kube.ConfigMapKey{Namespace: "kube-system", Name: name}] = &corev1.ConfigMap{Data: map[string]string{key: content}}
}

func (c cluster) setClusterConfiguration(settings string) {
	c.setConfigMap("kubeadm-config", "ClusterConfiguration", "kind: ClusterConfiguration\n"+settings)
}

func BenchmarkAllChecks(b *testing.B) {
	for _, workers := range []int{500, 5000} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			c := healthy(b, 33, workers)
			for b.Loop() {
				preflight.All(c.Input)
			}
		})
	}
}
