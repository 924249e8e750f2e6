package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/yamlmap"
)

func (Platform) Limits(in *preflight.Input) preflight.Limits {
	at := in.Target
	if at.IsZero() && in.API != nil {
		at = in.API.Release
	}
	return preflight.Limits{
		KubeletLag: inForce(at).kubeletLag, Etcd: version.Of(inForce(at).etcd),
		Renewal: "On a control-plane host: kubeadm certs renew all, then restart its static pods. A kubelet needs a new kubelet.conf: kubeadm kubeconfig user.",
	}
}

func (Platform) PlaybookCertificateLife(*preflight.Input, *facts.Host) time.Duration { return 0 }

func (Platform) Requirements(in *preflight.Input, h *facts.Host) []finding.Finding {
	if in.Operation != preflight.Upgrade || !in.HasWork(h) {
		return preflight.One(preflight.OK("the version does not change"))
	}
	var findings []finding.Finding
	needs, runtime := inForce(in.Target), h.Node.Status.NodeInfo.ContainerRuntimeVersion
	name, number, _ := strings.Cut(runtime, "://")
	number, _, _ = strings.Cut(number, "~") // Debian's builds
	switch installed := version.Of(number); {
	case installed.IsZero():
		findings = append(findings, preflight.CouldNotLook("the Node does not give its container runtime's version").WithEvidence(runtime))
	case name == "containerd" && installed.Before(version.Of(needs.containerd)):
		findings = append(findings, preflight.Blocker("the kubelet of %s needs containerd %s or later", in.Target.Minor(), needs.containerd).
			WithEvidence("The node runs "+runtime+".").WithRemedy("Upgrade containerd first."))
	}

	cgroups := map[string]string{"cgroup2fs": "v2", "tmpfs": "v1"}[h.Machine.Answers.Line("cgroups")]
	switch {
	case !needs.refusesCgroupV1 || cgroups == "v2":
	case cgroups == "":
		findings = append(findings, preflight.CouldNotLook("the cgroup version cannot be told"))
	default:
		findings = append(findings, preflight.Blocker("the host has cgroup v1, which the kubelet and kubeadm of %s refuse", in.Target.Minor()).
			WithRemedy("Boot with systemd.unified_cgroup_hierarchy=1. failCgroupV1: false satisfies the kubelet, but kubeadm's SystemVerification still stops the upgrade."))
	}
	if len(findings) == 0 {
		return preflight.One(preflight.OK("the runtime and the cgroup version suit %s", in.Target.Minor()).WithEvidence(runtime + ", cgroup " + cmp.Or(cgroups, "unknown")))
	}
	return findings
}

// Images leaves out etcd, CoreDNS and pause, whose tags only the target's kubeadm knows.
func (Platform) Images(in *preflight.Input, h *facts.Host) (images []string) {
	var components []string
	if rebuildsManifests(in, h) {
		components = []string{apiServer, controllerManager, scheduler}
	}
	if slices.ContainsFunc(in.API.PodsOn[h.Node.Name], func(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kube-proxy" }) {
		components = append(components, "kube-proxy")
	}
	if len(components) == 0 {
		return nil
	}
	settings, _ := clusterSettings(in)
	for _, component := range components {
		images = append(images, fmt.Sprintf("%s/%s:v%s", cmp.Or(settings.Text("imageRepository"), "registry.k8s.io"), component, in.Target))
	}
	return images
}

const manifestTypes = "Accept: application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"

// imageProbe pulls nothing: it asks the runtime, and then the registry for the manifest's headers.
func imageProbe(image string) string {
	registry, name, _ := strings.Cut(image, "/")
	return fmt.Sprintf("crictl inspecti -q %[1]s >/dev/null || ctr -n k8s.io images ls -q | grep -qxF %[1]s || curl -fsSIL -m 20 -o /dev/null -H %[2]s %[3]s 2>&1",
		host.Quote(image), host.Quote(manifestTypes), host.Quote("https://"+registry+"/v2/"+strings.Replace(name, ":", "/manifests/", 1)))
}

// certificateFlags are the control plane's flags that name a certificate or a kubeconfig.
const certificateFlags = `cert-file client-ca-file etcd-cafile etcd-certfile kubeconfig kubelet-client-certificate peer-cert-file
	peer-trusted-ca-file proxy-client-cert-file requestheader-client-ca-file tls-cert-file trusted-ca-file`

func certificateFiles(h *facts.Host) []facts.CertificateFile {
	config, _ := yamlmap.Parse(h.Machine.Answers["config"].Text, configKind)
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
