package openshift

import (
	"crypto/x509"
	"embed"
	"errors"
	"maps"
	"net"
	"strings"
	"sync"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/sim"
)

const (
	nodeDir             = "/etc/origin/node/"
	masterDir           = "/etc/origin/master/"
	nodeConfigFile      = nodeDir + "node-config.yaml"
	bootstrapConfigFile = nodeDir + "bootstrap-node-config.yaml"
	nodeKubeconfig      = nodeDir + "node.kubeconfig"
	nameOverrideFile    = "/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE"
	certificateDir      = nodeDir + "certificates"
	volumeDir           = "/var/lib/origin/openshift.local.volumes"
)

//go:embed files
var files embed.FS

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "files/*")) })

// setup is what the templates see.
type setup struct {
	Release
	Type, Host string
	IP         net.IP
	Masters    []string

	Group     Group
	GroupName string
	Container bool
	// Role is that of a master's unit.
	Role string
}

func (n *Node) setup(release Release) setup {
	return setup{Release: release, Type: n.platform.ServiceType, Host: n.Name, IP: n.IP, Masters: n.platform.Masters}
}

func unitFile(name string) string { return "/etc/systemd/system/" + name + ".service" }

func (s setup) render(name string) string {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name, s); err != nil {
		panic(err) // the templates are ours
	}
	return text.String()
}

// Admin is the cluster's administrator.
var Admin = pki.Identity{Name: "system:admin", Groups: []string{api.AdminGroup}}

func (n *Node) servingIdentity() pki.Identity {
	id := fleet.NodeIdentity(n.Name)
	id.DNSNames, id.IPs = []string{n.Name}, []net.IP{n.IP}
	return id
}

// Install sets a machine up as the installer of that release would have left it. A containerized one gets no RPMs of OpenShift.
func (p *Platform) Install(m *machine.Machine, release Release, group Group, containerized bool) (*Node, error) {
	n := &Node{platform: p}
	n.Host = p.Add(m, fleet.Software{
		KubeletRoot: volumeDir, Runtime: "docker://" + machine.DockerVersion, RunContainer: n.runContainer, Logs: map[string]*sim.Lines{SyncNamespace: &n.syncLog},
	})
	p.nodes.Store(m.Name, n)
	n.addPrograms()
	s := n.setup(release)
	s.Group = group
	public, secret := n.nodeFiles(s)
	var err error
	annotations := map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	if release.Bootstraps() {
		public[nodeConfigFile], err = group.Definition().config(release, "")
		annotations[checksumAnnotation] = fleet.Checksum(public[nodeConfigFile])
	}
	packages, isMaster := release.daemons(), group.Role == "master"
	if !containerized {
		packages = append(packages, release.NodePackages(p.ServiceType)...)
	}
	if isMaster {
		public[masterConfigFile], public[PolicyFile] = s.render("master-config.yaml"), release.StockPolicy().String()
		certificates, keys := n.masterCredentials()
		maps.Copy(public, certificates)
		maps.Copy(secret, keys)
		packages = append(append(packages, etcdPackage()), release.MasterPackages(p.ServiceType)...)
		err = errors.Join(err, n.WriteControlPlane(release))
	}
	err = errors.Join(err, n.Put(public, 0o644), n.Put(secret, 0o600), m.Files.MkdirAll(volumeDir),
		m.Preinstall(packages), n.WriteNodeService(release, group.Name()))
	_, registered := p.Store.Nodes.Create(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: m.Name, Annotations: annotations,
			Labels: map[string]string{"kubernetes.io/hostname": m.Name, "beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", group.Label(): "true"},
		},
		Spec: corev1.NodeSpec{Unschedulable: isMaster && release.Number < 9}, // masters run pods only from 3.9
	})
	return n, errors.Join(err, registered)
}

func (n *Node) nodeFiles(s setup) (public, secret map[string]string) {
	authority := n.platform.Authority
	client := authority.Credentials(fleet.NodeIdentity(n.Name))
	certificate, key := authority.Issue(n.servingIdentity(), x509.ExtKeyUsageServerAuth)
	public = map[string]string{
		nodeConfigFile:          s.render(configKey),
		nodeDir + "ca.crt":      string(authority.PEM),
		nodeDir + "resolv.conf": "nameserver 192.0.2.53\n",
	}
	if !s.Bootstraps() {
		if s.Number > 6 {
			public[nodeDir+"node-dnsmasq.conf"] = "server=/in-addr.arpa/127.0.0.1\nserver=/cluster.local/127.0.0.1\n"
		}
		public[nodeDir+"server.crt"] = string(certificate)
		return public, map[string]string{
			nodeDir + "server.key":                            string(key),
			nodeDir + "system:node:" + n.Name + ".kubeconfig": authority.Kubeconfig(apiURL, client),
		}
	}
	public[bootstrapConfigFile], public[nodeDir+"client-ca.crt"] = public[nodeConfigFile], string(authority.PEM)
	return public, map[string]string{
		nodeDir + "bootstrap.kubeconfig":   authority.Kubeconfig(apiURL, client),
		nodeKubeconfig:                     n.rotatingKubeconfig(certificateDir),
		certificateDir + currentClientFile: string(client.ClientCertificateData) + string(client.ClientKeyData),
		certificateDir + currentServerFile: string(certificate) + string(key),
	}
}

func (n *Node) rotatingKubeconfig(dir string) string {
	return n.platform.Authority.Kubeconfig(apiURL, clientcmd.AuthInfo{ClientCertificate: dir + currentClientFile, ClientKey: dir + currentClientFile})
}
