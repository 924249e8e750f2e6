package kubeadm

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
)

// This file is where Kubespray puts things, for the first install and for its playbook.

const (
	// BinDir holds Kubespray's programs.
	BinDir = "/usr/local/bin/"

	sprayedCertificates     = configDir + "ssl"
	sprayedEtcdCertificates = "/etc/ssl/etcd/ssl/"
	sprayedKubeletConfig    = configDir + "kubelet-config.yaml"
)

const sprayedUnit = `[Unit]
Description=Kubernetes Kubelet Server

[Service]
EnvironmentFile=-` + configDir + `kubelet.env
ExecStart=` + BinDir + `kubelet \
		$KUBE_LOG_LEVEL \
		$KUBELET_ADDRESS \
		$KUBELET_HOSTNAME \
		$KUBELET_ARGS
Restart=always
RestartSec=10s

[Install]
WantedBy=multi-user.target
`

const sprayedEnvironment = `KUBE_LOG_LEVEL="--v=2"
KUBELET_ADDRESS="--node-ip=%s"
KUBELET_HOSTNAME="--hostname-override=%s"

KUBELET_ARGS="--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--config=` + sprayedKubeletConfig + ` \
--kubeconfig=` + kubeletKubeconfig + ` \
--runtime-cgroups=/system.slice/containerd.service \
 "
`

// Spray writes a node's programs, its unit and the kubelet's files. Edits to those are lost.
func (n *Node) Spray(release Release) error {
	binaries := map[string]string{}
	for _, name := range programs {
		if name != "kubectl" || n.isControlPlane() {
			binaries[BinDir+name] = shell.Binary(name, release.Number())
		}
	}
	return errors.Join(n.Put(binaries, 0o755), n.Put(map[string]string{
		"/etc/systemd/system/kubelet.service": sprayedUnit,
		configDir + "kubelet.env":             fmt.Sprintf(sprayedEnvironment, n.IP, n.Name),
		sprayedKubeletConfig:                  strings.ReplaceAll(stockKubeletConfig, pkiDir, sprayedCertificates),
	}, 0o600))
}

func (n *Node) sprayFirst(release Release) error {
	err := errors.Join(n.Files.MkdirAll(sprayedCertificates), n.Files.Symlink(sprayedCertificates, pkiDir), n.Spray(release))
	if !n.isControlPlane() {
		return err
	}
	files, storage := n.platform.sprayedEtcd(), n.platform.EtcdAuthority
	certificate, key := storage.Issue(pki.Identity{Name: "etcd-node"}, x509.ExtKeyUsageClientAuth)
	return errors.Join(err, n.Put(map[string]string{files.CAFile: string(storage.PEM), files.CertFile: string(certificate), files.KeyFile: string(key)}, 0o600))
}

func (p *Platform) sprayedEtcd() *externalEtcd {
	client := sprayedEtcdCertificates + "node-" + p.Masters[0]
	return &externalEtcd{CAFile: sprayedEtcdCertificates + "ca.pem", CertFile: client + ".pem", KeyFile: client + "-key.pem"}
}

// Has reports whether a program in BinDir is the one that goes with the release.
func (n *Node) Has(program string, release Release) bool {
	version := release.Number()
	if program == etcd {
		version = release.etcd
	}
	return n.Files.Text(BinDir+program) == shell.Binary(program, version)
}
