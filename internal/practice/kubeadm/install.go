package kubeadm

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
)

const (
	configDir         = "/etc/kubernetes/"
	pkiDir            = configDir + "pki"
	manifestDir       = configDir + "manifests"
	adminKubeconfig   = configDir + "admin.conf"
	kubeletKubeconfig = configDir + "kubelet.conf"

	kubeletRoot       = "/var/lib/kubelet"
	kubeletConfigFile = kubeletRoot + "/config.yaml"
	kubeletFlagsFile  = kubeletRoot + "/kubeadm-flags.env"

	// ControlPlaneRole is the label of those Nodes, and the key of their taint.
	ControlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// Add makes a machine one of the cluster's, with nothing installed yet.
func (p *Platform) Add(m *machine.Machine) *Node {
	n := &Node{platform: p}
	n.Host = p.Fleet.Add(m, fleet.Software{KubeletRoot: kubeletRoot, Runtime: "containerd://" + containerdVersion, RunContainer: n.runContainer})
	p.nodes.Store(m.Name, n)
	m.Shell.AddPackaged("kubeadm", n.kubeadm)
	m.Shell.AddPackaged("kubelet", n.kubelet)
	m.Shell.AddPackaged("kubectl", func(*shell.Process) error { return shell.Refusef("kubectl is not simulated; use the API") })
	m.Shell.AddPackaged(etcd, func(p *shell.Process) error { return n.runEtcd(p, p.Version, machine.ServiceOf(p).Ready) })
	return n
}

// InstallEtcd sets up a member that is a service of the host, of the version that goes with the release.
func (n *Node) InstallEtcd(release Release) error {
	const unit = "[Unit]\nDescription=etcd\n\n[Service]\nType=notify\nExecStart=/usr/local/bin/etcd\nRestart=always\nRestartSec=10s\n"
	return errors.Join(n.Files.Put(BinDir+etcd, shell.Binary(etcd, release.etcd), 0o755), n.Files.Put("/etc/systemd/system/etcd.service", unit, 0o644))
}

// Join sets a host up as kubeadm init or join would have left it, and registers its Node with those labels and taints.
func (n *Node) Join(release Release, labels map[string]string, taints []corev1.Taint) error {
	p := n.platform
	const clientCertificate = kubeletRoot + "/pki/kubelet-client-current.pem"
	client := p.Authority.Credentials(fleet.NodeIdentity(n.Name))
	flags := "--node-ip=" + n.IP.String()
	if release.Minor < sandboxFlagGone {
		flags += " --pod-infra-container-image=" + release.image(Registry, "pause")
	}
	install := n.installPackages
	if p.Kubespray {
		install = n.sprayFirst
	}
	err := errors.Join(
		n.Preinstall([]machine.Package{containerdPackage(p.RPM)}), install(release), n.Files.MkdirAll(manifestDir),
		n.AddImages(release.image(Registry, proxy), release.image(Registry, "pause")),
		n.Put(map[string]string{
			pkiDir + "/ca.crt": string(p.Authority.PEM), kubeletConfigFile: stockKubeletConfig, kubeletFlagsFile: fmt.Sprintf("KUBELET_KUBEADM_ARGS=%q\n", flags),
		}, 0o644),
		n.Put(map[string]string{
			kubeletKubeconfig: p.Authority.Kubeconfig(apiURL, clientcmd.AuthInfo{ClientCertificate: clientCertificate, ClientKey: clientCertificate}),
			clientCertificate: string(client.ClientCertificateData) + string(client.ClientKeyData),
		}, 0o600))
	if n.isControlPlane() {
		labels[ControlPlaneRole] = ""
		err = errors.Join(err, n.installControlPlane(release))
	}
	labels[corev1.LabelHostname], labels[corev1.LabelOSStable], labels[corev1.LabelArchStable] = n.Name, "linux", "amd64"
	_, registered := p.Store.Nodes.Create(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels}, Spec: corev1.NodeSpec{Taints: taints}})
	return errors.Join(err, registered)
}

func (n *Node) installPackages(release Release) error {
	err := n.Preinstall(release.packages(n.platform.RPM))
	if n.platform.RPM {
		const repo = "[kubernetes]\nname=Kubernetes\nbaseurl=%s/\nenabled=1\ngpgcheck=1\ngpgkey=%[1]s/repodata/repomd.xml.key\nexclude=kubelet kubeadm kubectl cri-tools kubernetes-cni\n"
		return errors.Join(err, n.Files.Put("/etc/yum.repos.d/kubernetes.repo", fmt.Sprintf(repo, release.repository("rpm")), 0o644))
	}
	for _, name := range programs {
		err = errors.Join(err, n.Hold(name, true))
	}
	source := "deb [signed-by=/etc/apt/keyrings/kubernetes-apt-keyring.gpg] " + release.repository("deb") + "/ /\n"
	return errors.Join(err, n.Files.Put("/etc/apt/sources.list.d/kubernetes.list", source, 0o644), n.Run("apt-get", "update"))
}

func (n *Node) installControlPlane(release Release) error {
	config := n.platform.initialConfiguration(release)
	manifests := map[string]string{}
	for _, name := range n.platform.components() {
		manifests[manifestOf(name)] = encode(n.manifest(config, release, name))
	}
	if n.platform.Kubespray {
		manifests[configDir+"kubeadm-config.yaml"] = encode(config)
	}
	if config.Etcd.Local != nil {
		manifests["/var/lib/etcd/member/snap/db"] = strings.Repeat("\x00", 4096)
	}
	return errors.Join(n.Put(manifests, 0o600), n.issueCertificates(), n.AddImages(release.images(Registry, config.Etcd.Local != nil)...))
}

// issueCertificates writes a control plane's certificates and kubeconfigs, or renews them.
func (n *Node) issueCertificates() error {
	cluster, storage := n.platform.Authority, n.platform.EtcdAuthority
	public, secret := map[string]string{pkiDir + "/etcd/ca.crt": string(storage.PEM)}, map[string]string{}
	issue := func(name string, by *pki.Authority, id pki.Identity, usage x509.ExtKeyUsage) {
		certificate, key := by.Issue(id, usage)
		public[pkiDir+"/"+name+".crt"], secret[pkiDir+"/"+name+".key"] = string(certificate), string(key)
	}
	issue("apiserver", cluster, n.platform.APIIdentity, x509.ExtKeyUsageServerAuth)
	issue("apiserver-kubelet-client", cluster, pki.Identity{Name: "kube-apiserver-kubelet-client"}, x509.ExtKeyUsageClientAuth)
	issue("apiserver-etcd-client", storage, pki.Identity{Name: "kube-apiserver-etcd-client"}, x509.ExtKeyUsageClientAuth)
	if n.platform.stacked() {
		self := pki.Identity{Name: n.Name, DNSNames: []string{n.Name}, IPs: []net.IP{n.IP}}
		issue("etcd/server", storage, self, x509.ExtKeyUsageServerAuth)
		issue("etcd/peer", storage, self, x509.ExtKeyUsageServerAuth)
		issue("etcd/healthcheck-client", storage, pki.Identity{Name: "kube-etcd-healthcheck-client"}, x509.ExtKeyUsageClientAuth)
	}
	server := apiURL
	if n.platform.Kubespray { // which has no load balancer
		server = fmt.Sprint("https://127.0.0.1:", APIPort)
	}
	for file, user := range map[string]pki.Identity{
		adminKubeconfig: Admin, kubeconfigOf(controllerManager): {Name: "system:" + controllerManager}, kubeconfigOf(scheduler): {Name: "system:" + scheduler},
	} {
		secret[file] = cluster.Kubeconfig(server, cluster.Credentials(user))
	}
	return errors.Join(n.Put(public, 0o644), n.Put(secret, 0o600))
}

func kubeconfigOf(component string) string {
	return configDir + strings.TrimPrefix(component, "kube-") + ".conf"
}

// Boot starts the services that are installed, and returns once they are up.
func (n *Node) Boot(ctx context.Context) error {
	defer n.booted.Store(true)
	isNode := n.Files.Exists(kubeletKubeconfig)
	var units []string
	if slices.Contains(n.platform.EtcdMembers, n.Name) && !n.Files.Exists(manifestOf(etcd)) {
		units = append(units, etcd)
	}
	if isNode {
		units = append(units, "containerd", "kubelet")
	}
	for _, unit := range units {
		if err := n.Machine.Boot(ctx, unit); err != nil {
			return err
		}
	}
	if !isNode {
		return nil
	}
	if err := n.Await(ctx, n.Reported); err != nil || !n.isControlPlane() {
		return err
	}
	n.TendStaticPods()
	return n.Await(ctx, n.RunsControlPlane)
}
