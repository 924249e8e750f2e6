package kubeadm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"nodelift/internal/etcd"
	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/kube"
	"nodelift/internal/preflight"
	"nodelift/internal/yamlmap"
)

// clusterConfig is the ConfigMap that kubeadm rebuilds the static pod manifests from.
var clusterConfig = kube.ConfigMapKey{Namespace: "kube-system", Name: "kubeadm-config"}

// generated holds, for each component, its section in that ConfigMap and the flags that kubeadm writes by itself.
// A flag comes with a value where that is the same in every cluster.
var generated = []struct{ component, section, flags string }{
	{apiServer, "apiServer", `advertise-address allow-privileged authorization-mode=Node,RBAC client-ca-file
		enable-admission-plugins=NodeRestriction enable-bootstrap-token-auth etcd-cafile etcd-certfile etcd-keyfile etcd-servers
		kubelet-client-certificate kubelet-client-key kubelet-preferred-address-types proxy-client-cert-file proxy-client-key-file
		requestheader-allowed-names requestheader-client-ca-file requestheader-extra-headers-prefix requestheader-group-headers
		requestheader-username-headers secure-port service-account-issuer service-account-key-file service-account-signing-key-file
		service-cluster-ip-range tls-cert-file tls-private-key-file`},
	{controllerManager, "controllerManager", `allocate-node-cidrs authentication-kubeconfig authorization-kubeconfig bind-address=127.0.0.1
		client-ca-file cluster-cidr cluster-name cluster-signing-cert-file cluster-signing-key-file controllers kubeconfig leader-elect
		requestheader-client-ca-file root-ca-file service-account-private-key-file service-cluster-ip-range use-service-account-credentials`},
	{scheduler, "scheduler", "authentication-kubeconfig authorization-kubeconfig bind-address=127.0.0.1 kubeconfig leader-elect"},
}

func clusterSettings(in *preflight.Input) (yamlmap.Map, error) {
	configMap := in.API.ConfigMaps[clusterConfig]
	if configMap == nil {
		return nil, errors.New("it does not exist")
	}
	return yamlmap.Parse(configMap.Data["ClusterConfiguration"], "ClusterConfiguration")
}

// extraArgs is a mapping up to v1beta3, and a list of names and values from v1beta4.
func extraArgs(settings yamlmap.Map, section string) (flags []flag) {
	switch args := settings.Get(section + ".extraArgs").(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(args)) {
			flags = append(flags, flag{name, fmt.Sprint(args[name])})
		}
	case []any:
		for _, item := range args {
			arg, _ := item.(map[string]any)
			flags = append(flags, flag{fmt.Sprint(arg["name"]), fmt.Sprint(arg["value"])})
		}
	}
	return flags
}

// rebuildsManifests reports whether kubeadm has yet to upgrade the host's control plane.
func rebuildsManifests(in *preflight.Input, h *facts.Host) bool {
	return h.Roles.ControlPlane && apiServerVersion(h).Before(in.Final())
}

func judgeControlPlane(in *preflight.Input, h *facts.Host) []finding.Finding {
	if !rebuildsManifests(in, h) {
		return nil
	}
	findings := strayManifests(h.Machine)
	settings, err := clusterSettings(in)
	if err != nil {
		return append(findings, preflight.Blocker("kubeadm needs the ConfigMap %s: %v", clusterConfig, err))
	}
	var lost []string
	for _, g := range generated {
		extra, manifest := extraArgs(settings, g.section), manifestOf(g.component)
		byHand := slices.DeleteFunc(parseFlags(h.Machine.Answers[manifest].Text), func(f flag) bool { return regenerated(f, g.flags, extra) })
		findings = append(findings, rejectedBy(in.Final(), g.component, slices.Concat(
			rejections(in.Final(), g.component, g.section+".extraArgs in the ConfigMap "+clusterConfig.String(), extra),
			rejections(in.Final(), g.component, manifest, byHand)))...)
		for _, f := range byHand {
			lost = append(lost, manifest+": --"+f.name)
		}
	}
	if len(lost) > 0 {
		findings = append(findings, preflight.Blocker("kubeadm would drop or reset flags that are only in the manifests").WithEvidence(strings.Join(lost, "\n")).
			WithRemedy("Put them under extraArgs, and any mounts under extraVolumes: kubectl -n kube-system edit configmap kubeadm-config"))
	}
	return findings
}

// regenerated reports whether kubeadm would write the flag again as it is.
func regenerated(f flag, own string, extra []flag) bool {
	if !slices.ContainsFunc(extra, func(e flag) bool { return e.name == f.name }) {
		return has(own, f.name) || has(own, f.name+"="+f.value)
	}
	// Both go through the same parser, which cuts a value at its first space.
	return slices.ContainsFunc(extra, func(e flag) bool { return slices.Contains(parseFlags("--"+e.name+"="+e.value), f) })
}

func strayManifests(m *facts.Machine) []finding.Finding {
	var strays []string
	for line := range strings.Lines(m.Answers["static-pods"].Text) {
		if file := strings.TrimSpace(line); !slices.ContainsFunc(staticPods, func(pod string) bool { return manifestOf(pod) == file }) {
			strays = append(strays, file)
		}
	}
	if len(strays) == 0 {
		return nil
	}
	return preflight.One(preflight.Blocker("a second file defines a control-plane pod, so kubeadm would wait in vain for the new one").
		WithEvidence(strings.Join(strays, "\n")).WithRemedy("Move it out of " + manifests + ": the kubelet loads every file there, whatever its name ends in."))
}

// etcdFiles is the API server's own way to etcd, stacked or external.
func etcdFiles(m *facts.Machine) etcd.Files {
	flags := flagsIn(m, manifestOf(apiServer))
	return etcd.Files{URLs: strings.Split(flags["etcd-servers"], ","), CA: flags["etcd-cafile"], Cert: flags["etcd-certfile"], Key: flags["etcd-keyfile"]}
}

func ownAPI(m *facts.Machine) string {
	flags := flagsIn(m, manifestOf(apiServer))
	address := flags["bind-address"]
	if ip := net.ParseIP(address); ip == nil || ip.IsUnspecified() {
		address = "127.0.0.1"
	}
	return net.JoinHostPort(address, cmp.Or(flags["secure-port"], "6443"))
}
