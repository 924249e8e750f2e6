// Package kubeadm simulates the software of a cluster that kubeadm built: the kubelet,
// the control plane's static pods, and kubeadm itself.
package kubeadm

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	extensions "k8s.io/api/extensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/pki"
)

// Where the API is, as seen from inside the cluster.
const (
	APIHost = "api.practice.test"
	APIPort = 6443
)

// The components, by the names of their images.
const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	proxy             = "kube-proxy"
)

var apiURL = fmt.Sprintf("https://%s:%d", APIHost, APIPort)

// Admin is the cluster's administrator.
var Admin = pki.Identity{Name: "kubernetes-admin", Groups: []string{api.KubeadmAdminGroup}}

// Platform is what the hosts of one cluster share.
type Platform struct {
	*fleet.Fleet
	// RPM gives the hosts dnf's repositories in place of apt's.
	RPM bool
	// Kubespray lays the hosts out as it does, with no packages, and with etcd as a service.
	Kubespray bool

	nodes sync.Map // name → *Node
}

// Node is a machine with Kubernetes, etcd or both on it.
type Node struct {
	*fleet.Host
	platform *Platform

	// booted is set once the host has come up for the first time, which takes no time.
	booted atomic.Bool
	// apiMinor is that of the API server that ran here last.
	apiMinor atomic.Int32
	// etcdGivenUp says that a test has stopped the member.
	etcdGivenUp atomic.Bool
}

// Node returns a host by name, or nil.
func (p *Platform) Node(name string) *Node {
	found, _ := p.nodes.Load(name)
	node, _ := found.(*Node)
	return node
}

func (n *Node) isControlPlane() bool { return slices.Contains(n.platform.Masters, n.Name) }

func (p *Platform) stacked() bool { return !p.Kubespray && slices.Equal(p.Masters, p.EtcdMembers) }

// Init puts into the API what kubeadm init does, CoreDNS apart.
func (p *Platform) Init(release Release) error {
	p.write(clusterEntry, encode(p.initialConfiguration(release)))
	p.write(kubeletEntry, stockKubeletConfig)
	labels := map[string]string{"k8s-app": proxy}
	_, err := p.Store.DaemonSets.Create(&extensions.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: proxy},
		Spec: extensions.DaemonSetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: labels},
			Template:       corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: fleet.SystemPod(proxy, release.image(Registry, proxy))},
			UpdateStrategy: extensions.DaemonSetUpdateStrategy{Type: extensions.RollingUpdateDaemonSetStrategyType},
		},
	})
	return err
}

// upgradeProxy waits for the last control plane, as kubeadm does, and reports whether this was it.
func (p *Platform) upgradeProxy(config clusterConfiguration, release Release) (bool, error) {
	if slices.ContainsFunc(p.Masters, func(name string) bool { return p.Node(name).manifestTag(apiServer) != release.String() }) {
		return false, nil
	}
	_, err := p.Store.DaemonSets.Update(metav1.NamespaceSystem, proxy, func(set *extensions.DaemonSet) error {
		set.Spec.Template.Spec.Containers[0].Image = release.image(config.ImageRepository, proxy)
		return nil
	})
	return true, err
}
