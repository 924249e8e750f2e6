package openshift

import (
	"cmp"
	"fmt"
	"strconv"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/words"
)

func (p *Platform) Limits(in *preflight.Input) preflight.Limits {
	limits := preflight.Limits{KubeletLag: 1, Renewal: "Run openshift-ansible's redeploy-certificates.yml."}
	if in.API != nil {
		limits.KubeletLag += len(hopTo(cmp.Or(in.Target, in.API.Release)).via)
	}
	return limits
}

// Requirements follows openshift-ansible's memory check. Too little is a blocker only where its playbook would run that.
func (p *Platform) Requirements(in *preflight.Input, h *facts.Host) []finding.Finding {
	const gibibyte = 1 << 30
	if in.Operation != preflight.Upgrade || !in.HasWork(h) {
		return preflight.One(preflight.OK("the version does not change"))
	}
	recommended := 8.0
	if h.Roles.ControlPlane {
		recommended = 16
	}
	need := int64(number(h, "openshift_check_min_host_memory_gb", recommended) * gibibyte)
	state := fmt.Sprintf("The host has %s of memory, and should have %s.", words.Bytes(h.Machine.Memory), words.Bytes(need))
	// Before 3.9 the control-plane playbook checks every host.
	checked := p.byPlaybook(in, h) || (in.Target.Before(v39) && needsPlaybook(in))
	var findings []finding.Finding
	switch {
	case h.Machine.Memory == 0:
		findings = append(findings, preflight.CouldNotLook("/proc/meminfo does not give the total memory"))
	case h.Machine.Memory+gibibyte < need: // the kernel keeps some for itself
		findings = append(findings, preflight.UnlessDisabled(h, "memory_availability", preflight.BlockerIf(checked, "the host has less memory than OpenShift asks for").
			WithEvidence(state).WithRemedy("Add memory, lower openshift_check_min_host_memory_gb, or add memory_availability to openshift_disable_check.")))
	}
	if docker, oldest, tooOld := dockerFor(in.Target, h.Machine); tooOld {
		findings = append(findings, preflight.Planned("docker is older than %s, so the vendor's playbook upgrades it", oldest).WithEvidence("docker "+docker.String()))
	}
	if len(findings) == 0 {
		return preflight.One(preflight.OK("memory and the runtime suit %s", in.Target.Minor()).WithEvidence(state + " It runs " + h.Node.Status.NodeInfo.ContainerRuntimeVersion + "."))
	}
	return findings
}

// dockerFor compares the host's docker, if it has one, with the oldest that the target runs on.
func dockerFor(target version.Version, m *facts.Machine) (installed, oldest version.Version, tooOld bool) {
	installed, oldest = version.Of(m.Installed["docker"]), version.Of(hopTo(target).oldestDocker)
	return installed, oldest, !installed.IsZero() && installed.Before(oldest)
}

// DiskNeed follows openshift-ansible's own check for upgrades.
func (p *Platform) DiskNeed(h *facts.Host, path string) int64 {
	const gigabyte = 1_000_000_000
	override, _ := text(h.Host, "openshift_check_min_host_disk_gb")
	switch gigabytes, err := strconv.ParseFloat(override, 64); {
	case path != "/var":
		return gigabyte
	case err == nil:
		return int64(gigabytes * gigabyte)
	case h.Roles.ControlPlane:
		return 10 * gigabyte
	}
	return 5 * gigabyte
}
