package kubeadm

import (
	"cmp"
	"strings"

	"nodelift/internal/facts"
	"nodelift/internal/yamlmap"
)

// certificateFlags are the control plane's flags that name a certificate or a kubeconfig.
const certificateFlags = `cert-file client-ca-file etcd-cafile etcd-certfile kubeconfig kubelet-client-certificate peer-cert-file
	peer-trusted-ca-file proxy-client-cert-file requestheader-client-ca-file tls-cert-file trusted-ca-file`

func certificateFiles(h *facts.Host) []facts.CertificateFile {
	config, _ := yamlmap.Parse(configText(h.Machine), configKind)
	files := []facts.CertificateFile{{Path: cmp.Or(kubeletFlags(h.Machine)["kubeconfig"], "/etc/kubernetes/kubelet.conf")}}
	add := func(path string, optional bool) {
		if strings.HasPrefix(path, "/") {
			files = append(files, facts.CertificateFile{Path: path, Optional: optional})
		}
	}
	add(config.Text("authentication.x509.clientCAFile"), false)
	add(config.Text("tlsCertFile"), false)
	if h.Roles.ControlPlane {
		add(adminKubeconfig, true)
	}
	for _, pod := range staticPods {
		for _, f := range parseFlags(h.Machine.Answers[manifestOf(pod)].Text) {
			if has(certificateFlags, f.name) {
				add(f.value, true) // a container may see it under another path
			}
		}
	}
	return files
}
