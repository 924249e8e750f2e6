package kubeadm

import (
	"cmp"
	"strings"
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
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
	needs, runtime := inForce(in.Final()), h.Node.Status.NodeInfo.ContainerRuntimeVersion
	name, number, _ := strings.Cut(runtime, "://")
	number, _, _ = strings.Cut(number, "~") // Debian's builds
	switch installed := version.Of(number); {
	case installed.IsZero():
		findings = append(findings, preflight.CouldNotLook("the Node does not give its container runtime's version").WithEvidence(runtime))
	case builtByKubespray(h.Machine): // its playbook brings the runtime along
	case name == "containerd" && installed.Before(version.Of(needs.containerd)):
		findings = append(findings, preflight.Blocker("the kubelet of %s needs containerd %s or later", in.Final().Minor(), needs.containerd).
			WithEvidence("The node runs "+runtime+".").WithRemedy("Upgrade containerd first."))
	}

	cgroups := map[string]string{"cgroup2fs": "v2", "tmpfs": "v1"}[h.Machine.Answers.Line("cgroups")]
	switch {
	case !needs.refusesCgroupV1 || cgroups == "v2":
	case cgroups == "":
		findings = append(findings, preflight.CouldNotLook("the cgroup version cannot be told"))
	default:
		findings = append(findings, preflight.Blocker("the host has cgroup v1, which the kubelet and kubeadm of %s refuse", in.Final().Minor()).
			WithRemedy("Boot with systemd.unified_cgroup_hierarchy=1. failCgroupV1: false satisfies the kubelet, but kubeadm's SystemVerification still stops the upgrade."))
	}
	if in.Patches != "" && !h.Machine.Answers["patches"].OK {
		findings = append(findings, preflight.Blocker("the host has no directory %s, which --patches names", in.Patches).WithRemedy("Copy the patches there, on every host."))
	}
	if len(findings) == 0 {
		return preflight.One(preflight.OK("the runtime and the cgroup version suit %s", in.Final().Minor()).WithEvidence(runtime + ", cgroup " + cmp.Or(cgroups, "unknown")))
	}
	return findings
}
