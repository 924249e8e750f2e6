package openshift

import (
	"errors"
	"path"
	"slices"
	"strings"

	certificates "k8s.io/api/certificates/v1beta1"

	"nodelift/internal/practice/shell"
)

// This file is the installer's work on a host, for the first install and for the playbooks.

// Atomic reports whether the host takes no RPMs.
func (n *Node) Atomic() bool { return n.Files.Exists("/run/ostree-booted") }

// Containerized reports whether the host runs that release's node from an image.
func (n *Node) Containerized(release Release) bool {
	return n.Atomic() || !release.Bootstraps() && n.Installed(n.Service()) == ""
}

// WriteNodeService writes the node's unit, its environment file and its launcher.
func (n *Node) WriteNodeService(release Release, group string) error {
	s := n.setup(release)
	s.GroupName, s.Container = group, n.Containerized(release)
	err := n.Put(map[string]string{n.sysconfig(): s.render("sysconfig"), unitFile(n.Service()): s.render("node.service")}, 0o644)
	if release.Bootstraps() && !s.Container {
		err = errors.Join(err, n.Files.WriteFile("/usr/local/bin/openshift-node", s.render("openshift-node.sh"), 0o500))
	}
	return err
}

// MasterUnits returns the control plane's units, the API's first. There are none from 3.10.
func (n *Node) MasterUnits(release Release) []string {
	switch name := n.platform.ServiceType + "-master"; {
	case release.Bootstraps():
		return nil
	case release.Number == 6 && len(n.platform.Masters) == 1:
		return []string{name}
	default:
		return []string{name + "-api", name + "-controllers"}
	}
}

// WriteControlPlane writes a master's units, or its static pods.
func (n *Node) WriteControlPlane(release Release) error {
	s, files := n.setup(release), map[string]string{}
	for _, unit := range n.MasterUnits(release) {
		s.Role = strings.TrimPrefix(strings.TrimPrefix(unit, s.Type+"-master"), "-")
		files[unitFile(unit)] = s.render("master.service")
	}
	if !release.Bootstraps() {
		return n.Put(files, 0o644)
	}
	for component, file := range manifests {
		files[path.Join(manifestDir, file)] = release.manifest(component)
	}
	return errors.Join(n.Put(files, 0o600), n.Files.WriteFile("/usr/local/bin/master-restart", shell.Binary("master-restart", release.Version), 0o500))
}

// Converted reports whether the node has been set up to bootstrap.
func (n *Node) Converted() bool { return n.Files.Exists(bootstrapConfigFile) }

// Convert makes a stopped node ask the cluster for its certificates and its configuration.
func (n *Node) Convert(nameOverride string) error {
	current, err := readNodeConfig(n.Files, nodeConfigFile)
	if err != nil {
		return err
	}
	config, err := applyEdits(n.Files.Text(nodeConfigFile),
		Edit{"masterKubeConfig", "node.kubeconfig"},
		Edit{"servingInfo.certFile", ""}, Edit{"servingInfo.keyFile", ""}, Edit{"servingInfo.clientCA", "client-ca.crt"},
		Edit{"kubeletArguments.bootstrap-kubeconfig", []string{nodeDir + "bootstrap.kubeconfig"}},
		Edit{"kubeletArguments.cert-dir", []string{certificateDir}},
		Edit{"kubeletArguments.pod-manifest-path", []string{manifestDir}},
		Edit{"kubeletArguments.feature-gates", []string{"RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"}})
	if err != nil {
		return err
	}
	credentials := nodeDir + path.Base(current.MasterKubeConfig)
	if slices.Contains(n.platform.Masters, n.Name) {
		credentials = masterDir + "admin.kubeconfig"
	}
	files := map[string]string{
		bootstrapConfigFile: config, nodeDir + "bootstrap.kubeconfig": n.Files.Text(credentials), nodeDir + "client-ca.crt": string(n.platform.Authority.PEM),
	}
	if nameOverride != "" {
		files[nameOverrideFile] = nameOverride
	}
	return errors.Join(n.Put(files, 0o600), n.Files.Remove(nodeConfigFile, false))
}

// ApproveRequests approves the certificate requests that the node's kubelet has made.
func (n *Node) ApproveRequests() {
	table := n.platform.Store.CSRs
	for _, csr := range table.List() {
		if node, _ := n.platform.requests.Load(string(csr.Spec.Request)); node == n.Name && len(csr.Status.Conditions) == 0 {
			table.Edit("", csr.Name, func(csr *certificates.CertificateSigningRequest) {
				csr.Status.Conditions = []certificates.CertificateSigningRequestCondition{{Type: certificates.CertificateApproved}}
			})
		}
	}
}

// Synced reports whether the kubelet runs on a node-config.yaml, and can be reached.
func (n *Node) Synced() bool {
	k := n.platform.KubeletOf(n.Name)
	return k != nil && !k.Provisional && k.Serving.Load()
}
