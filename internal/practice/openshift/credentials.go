package openshift

import (
	"crypto/x509"
	"net"

	"nodelift/internal/practice/pki"
)

const etcdDir = "/etc/etcd/"

// masterCredentials returns the certificates and keys of a master and of its etcd member.
func (n *Node) masterCredentials() (public, secret map[string]string) {
	cluster, etcd := n.platform.Authority, n.platform.EtcdAuthority
	public = map[string]string{
		masterDir + "ca.crt": string(cluster.PEM), masterDir + "ca-bundle.crt": string(cluster.PEM),
		masterDir + "master.etcd-ca.crt": string(etcd.PEM), etcdDir + "ca.crt": string(etcd.PEM),
	}
	secret = map[string]string{masterDir + "admin.kubeconfig": cluster.Kubeconfig(apiURL, cluster.Credentials(Admin))}
	issue := func(name string, by *pki.Authority, id pki.Identity, usage x509.ExtKeyUsage) {
		certificate, key := by.Issue(id, usage)
		public[name+".crt"], secret[name+".key"] = string(certificate), string(key)
	}
	self := pki.Identity{Name: n.Name, DNSNames: []string{n.Name}, IPs: []net.IP{n.IP}}
	issue(etcdDir+"server", etcd, self, x509.ExtKeyUsageServerAuth)
	issue(etcdDir+"peer", etcd, self, x509.ExtKeyUsageServerAuth)
	issue(masterDir+"master.etcd-client", etcd, self, x509.ExtKeyUsageClientAuth)
	self.DNSNames = append(self.DNSNames, APIHost)
	issue(masterDir+"master.server", cluster, self, x509.ExtKeyUsageServerAuth)
	issue(masterDir+"master.kubelet-client", cluster, pki.Identity{Name: "system:openshift-node-admin", Groups: []string{"system:node-admins"}}, x509.ExtKeyUsageClientAuth)
	issue(masterDir+"admin", cluster, Admin, x509.ExtKeyUsageClientAuth)
	return public, secret
}
