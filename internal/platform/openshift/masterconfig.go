package openshift

import (
	"cmp"
	"net"

	"nodelift/internal/etcd"
	"nodelift/internal/facts"
	"nodelift/internal/yamlmap"
)

const (
	masterDir        = "/etc/origin/master"
	masterConfigPath = masterDir + "/master-config.yaml"
)

func masterSettings(m *facts.Machine) yamlmap.Map {
	settings, _ := yamlmap.Parse(m.Answers["master-config"].Text, "MasterConfig")
	return settings
}

// etcdAccess is the master's own way to etcd, wherever that runs.
func etcdAccess(m *facts.Machine) etcd.Files {
	settings := masterSettings(m)
	return etcd.Files{
		URLs: settings.Texts("etcdClientInfo.urls"),
		CA:   resolve(masterDir, settings.Text("etcdClientInfo.ca")),
		Cert: resolve(masterDir, settings.Text("etcdClientInfo.certFile")),
		Key:  resolve(masterDir, settings.Text("etcdClientInfo.keyFile")),
	}
}

// ownAPIAddress is where the master's API server listens, seen from the master.
func ownAPIAddress(m *facts.Machine) string {
	address, port, _ := net.SplitHostPort(masterSettings(m).Text("servingInfo.bindAddress"))
	if ip := net.ParseIP(address); ip == nil || ip.IsUnspecified() {
		address = "127.0.0.1"
	}
	return net.JoinHostPort(address, cmp.Or(port, "8443"))
}
