package openshift

import (
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/preflight"
	"nodelift/internal/yamlmap"
)

var (
	nodeCertificates   = []string{"servingInfo.certFile", "servingInfo.clientCA", "masterKubeConfig"}
	masterCertificates = []string{
		"servingInfo.certFile", "servingInfo.clientCA", "etcdClientInfo.ca", "etcdClientInfo.certFile", "kubeletClientInfo.ca", "kubeletClientInfo.certFile",
		"kubernetesMasterConfig.proxyClientInfo.certFile", "aggregatorConfig.proxyClientInfo.certFile", "authConfig.requestHeader.clientCA",
		"masterClients.openshiftLoopbackKubeConfig", "controllerConfig.serviceServingCert.signer.certFile",
	}
)

func certificateFiles(h *facts.Host) (files []facts.CertificateFile) {
	named := func(settings yamlmap.Map, dir string, keys []string) {
		for _, key := range keys {
			if file := settings.Text(key); file != "" {
				files = append(files, facts.CertificateFile{Path: resolve(dir, file)})
			}
		}
	}
	optional := func(paths ...string) {
		for _, file := range paths {
			files = append(files, facts.CertificateFile{Path: file, Optional: true})
		}
	}
	settings := h.Machine.Kubelet.Config
	named(settings, nodeDir, nodeCertificates)
	if dir := argument(settings, "cert-dir"); dir != "" {
		optional(dir+"/kubelet-client-current.pem", dir+"/kubelet-server-current.pem")
	}
	if h.Roles.ControlPlane {
		named(masterSettings(h.Machine), masterDir, masterCertificates)
		optional(masterDir + "/admin.kubeconfig")
	}
	if h.Roles.Etcd {
		optional("/etc/etcd/ca.crt", "/etc/etcd/server.crt", "/etc/etcd/peer.crt")
	}
	return files
}

// PlaybookCertificateLife is how long the 3.11 playbook wants certificates to last, unless the inventory says otherwise.
func (p *Platform) PlaybookCertificateLife(in *preflight.Input, h *facts.Host) time.Duration {
	if _, off := switched(h.Host, "openshift_certificate_expiry_fail_on_warn", false); off || in.Target.Minor() != v311 || !p.byPlaybook(in, h) {
		return 0
	}
	return time.Duration(number(h, "openshift_certificate_expiry_warning_days", 183)) * 24 * time.Hour
}
