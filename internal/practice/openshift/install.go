package openshift

import (
	"crypto/x509"
	"embed"
	"errors"
	"io/fs"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
)

const (
	nodeDir             = "/etc/origin/node/"
	masterDir           = "/etc/origin/master/"
	nodeConfigFile      = nodeDir + "node-config.yaml"
	bootstrapConfigFile = nodeDir + "bootstrap-node-config.yaml"
	nodeKubeconfig      = nodeDir + "node.kubeconfig"
	certificateDir      = nodeDir + "certificates"
	volumeDir           = "/var/lib/origin/openshift.local.volumes"
)

//go:embed files
var files embed.FS

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "files/*")) })

// Group is a node group.
type Group struct {
	// Role is "master", "infra" or "compute".
	Role             string
	KubeletArguments map[string][]string
}

// Name is that of the group's ConfigMap.
func (g Group) Name() string { return "node-config-" + g.Role }

// Label is the node label of the group's role.
func (g Group) Label() string { return "node-role.kubernetes.io/" + g.Role }

// setup is what the templates see.
type setup struct {
	Release
	Group      Group
	Type, Host string
	IP         net.IP
}

func (s setup) render(name string) string {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name, s); err != nil {
		panic(err) // the templates are ours
	}
	return text.String()
}

// Admin is the cluster's administrator.
var Admin = pki.Identity{Name: "system:admin", Groups: []string{api.AdminGroup}}

func nodeIdentity(name string) pki.Identity {
	return pki.Identity{Name: "system:node:" + name, Groups: []string{"system:nodes"}}
}

func (n *Node) servingIdentity() pki.Identity {
	id := nodeIdentity(n.Name)
	id.DNSNames, id.IPs = []string{n.Name}, []net.IP{n.IP}
	return id
}

// Install sets a machine up as the installer of that release would have left it.
func (p *Platform) Install(m *machine.Machine, release Release, group Group) (*Node, error) {
	n := &Node{Machine: m, platform: p}
	p.nodes.Store(m.Name, n)
	n.addPrograms()
	s := setup{Release: release, Group: group, Type: p.ServiceType, Host: m.Name, IP: m.IP}
	public, secret := n.nodeFiles(s)
	if group.Role == "master" {
		public[masterDir+"master-config.yaml"] = s.render("master-config.yaml")
		public[masterDir+"scheduler.json"] = s.render("scheduler.json")
		certificates, keys := n.masterCredentials()
		maps.Copy(public, certificates)
		maps.Copy(secret, keys)
	}
	err := errors.Join(n.put(public, 0o644), n.put(secret, 0o600), m.Enable(n.service()), m.Files.MkdirAll(volumeDir),
		m.Preinstall(slices.Concat(release.daemons(), release.packages(p.ServiceType))))
	annotations := map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	if release.Bootstraps {
		annotations[checksumAnnotation] = checksum(public[nodeConfigFile])
		err = errors.Join(err, m.Files.WriteFile("/usr/local/bin/openshift-node", s.render("openshift-node.sh"), 0o500))
	}
	_, registered := p.Store.Nodes.Create(&corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: m.Name, Annotations: annotations,
		Labels: map[string]string{"kubernetes.io/hostname": m.Name, "beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", group.Label(): "true"},
	}})
	return n, errors.Join(err, registered)
}

func (n *Node) nodeFiles(s setup) (public, secret map[string]string) {
	authority := n.platform.Authority
	client := authority.Credentials(nodeIdentity(n.Name))
	certificate, key := authority.Issue(n.servingIdentity(), x509.ExtKeyUsageServerAuth)
	public = map[string]string{
		n.sysconfig():  s.render("sysconfig"),
		nodeConfigFile: s.render("node-config.yaml"),
		"/etc/systemd/system/" + n.service() + ".service": s.render("node.service"),
		nodeDir + "ca.crt":      string(authority.PEM),
		nodeDir + "resolv.conf": "nameserver 192.0.2.53\n",
	}
	if !s.Bootstraps {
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

func (n *Node) put(contents map[string]string, mode fs.FileMode) (err error) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		err = errors.Join(err, n.Files.Put(name, contents[name], mode))
	}
	return err
}
