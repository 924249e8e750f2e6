package kubeadm

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/shell"
)

// componentStartTime is how long a component is away when its pod is replaced.
const componentStartTime = 300 * time.Millisecond

func manifestOf(component string) string { return manifestDir + "/" + component + ".yaml" }

// components returns a control plane's static pods, in the order in which kubeadm replaces them.
func (p *Platform) components() []string {
	if !p.stacked() {
		return []string{apiServer, controllerManager, scheduler}
	}
	return []string{etcd, apiServer, controllerManager, scheduler}
}

func (n *Node) flagsOf(config clusterConfiguration, name string) (flags map[string]string, extra component) {
	file := func(name string) string { return config.CertificatesDir + "/" + name }
	switch name {
	case etcd:
		return map[string]string{
			"name": n.Name, "data-dir": "/var/lib/etcd", "trusted-ca-file": file("etcd/ca.crt"),
			"advertise-client-urls": fmt.Sprintf("https://%s:2379", n.IP), "listen-client-urls": fmt.Sprintf("https://127.0.0.1:2379,https://%s:2379", n.IP),
			"cert-file": file("etcd/server.crt"), "key-file": file("etcd/server.key"), "peer-cert-file": file("etcd/peer.crt"), "peer-key-file": file("etcd/peer.key"),
		}, component{}
	case apiServer:
		storage := config.Etcd.External
		if storage == nil {
			storage = &externalEtcd{[]string{"https://127.0.0.1:2379"}, file("etcd/ca.crt"), file("apiserver-etcd-client.crt"), file("apiserver-etcd-client.key")}
		}
		return map[string]string{
			"advertise-address": n.IP.String(), "secure-port": fmt.Sprint(APIPort), "authorization-mode": "Node,RBAC", "enable-admission-plugins": "NodeRestriction",
			"client-ca-file": file("ca.crt"), "tls-cert-file": file("apiserver.crt"), "tls-private-key-file": file("apiserver.key"),
			"kubelet-client-certificate": file("apiserver-kubelet-client.crt"), "kubelet-client-key": file("apiserver-kubelet-client.key"),
			"etcd-servers": strings.Join(storage.Endpoints, ","), "etcd-cafile": storage.CAFile, "etcd-certfile": storage.CertFile, "etcd-keyfile": storage.KeyFile,
		}, config.APIServer
	}
	flags = map[string]string{"bind-address": "127.0.0.1", "kubeconfig": kubeconfigOf(name), "leader-elect": "true"}
	if name == scheduler {
		return flags, config.Scheduler
	}
	return flags, config.ControllerManager
}

func (n *Node) manifest(config clusterConfiguration, release Release, name string) corev1.Pod {
	flags, extra := n.flagsOf(config, name)
	for _, arg := range extra.ExtraArgs {
		flags[arg.Name] = arg.Value
	}
	spec := fleet.SystemPod(name, release.image(config.ImageRepository, name))
	spec.Containers[0].Command = []string{name}
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		spec.Containers[0].Command = append(spec.Containers[0].Command, "--"+flag+"="+flags[flag])
	}
	return corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name, Labels: map[string]string{"component": name, "tier": "control-plane"}},
		Spec:       spec,
	}
}

// manifestTag returns the tag of the image in a component's manifest, or "".
func (n *Node) manifestTag(component string) string {
	var pod corev1.Pod
	if yaml.Unmarshal([]byte(n.Files.Text(manifestOf(component))), &pod) != nil || len(pod.Spec.Containers) == 0 {
		return ""
	}
	return tagOf(pod.Spec.Containers[0].Image)
}

// runs reports whether a component is Ready as its manifest has it now.
func (n *Node) runs(component string) bool { return n.RunsManifest(component + ".yaml") }

// RunsControlPlane reports whether all its components are.
func (n *Node) RunsControlPlane() bool {
	return !slices.ContainsFunc(n.platform.components(), func(name string) bool { return !n.runs(name) })
}

func (n *Node) runContainer(p *shell.Process, spec corev1.Container, ready func()) error {
	if err := n.Pull(p.Context, spec.Image); err != nil {
		return p.Failf(1, "Error: ErrImagePull: %v", err)
	}
	if err := n.pause(p.Context, componentStartTime); err != nil {
		return err
	}
	release, _ := FindRelease(tagOf(spec.Image)) // the image has been pulled, so it is etcd's or of a release
	switch spec.Name {
	case etcd:
		return n.runEtcd(p, strings.TrimSuffix(tagOf(spec.Image), "-0"), ready)
	case apiServer:
		n.judgeAPIServer(release)
		return n.RunAPI(p, api.Config{Kubernetes: release.info(), Minor: release.Minor}, ready)
	case controllerManager:
		n.Controllers.Store(int32(release.Minor))
		defer n.Controllers.Store(0)
	}
	ready()
	<-p.Context.Done()
	return nil
}

// runEtcd reports a member whose end costs the quorum. With fewer than three, that cannot be helped.
func (n *Node) runEtcd(p *shell.Process, version string, ready func()) error {
	listened := false
	err := n.RunEtcd(p, version, func() { listened = true; ready() }, net.IPv4(127, 0, 0, 1))
	if members := n.platform.EtcdMembers; listened && len(members) >= 3 && n.platform.EtcdLeader() == "" && !n.World.Ended() && !n.etcdGivenUp.Load() {
		n.World.Violationf(n.Name, "etcd lost its quorum when this member stopped")
	}
	return err
}

// StopEtcd stops the host's member for good, and returns once it has.
func (n *Node) StopEtcd() error {
	n.etcdGivenUp.Store(true)
	return n.Host.StopEtcd(manifestOf(etcd))
}
