package openshift

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/preflight"
	"nodelift/internal/version"
	"nodelift/internal/words"
	"nodelift/internal/yamlmap"
)

func (p *Platform) Limits(in *preflight.Input) preflight.Limits {
	limits := preflight.Limits{KubeletLag: 1, Renewal: "Run openshift-ansible's redeploy-certificates.yml."}
	if in.API != nil {
		limits.KubeletLag += len(hopTo(cmp.Or(in.Target, in.API.Release)).via)
	}
	return limits
}

// PlaybookCertificateLife is how long the 3.11 playbook wants certificates to last, unless the inventory says otherwise.
func (p *Platform) PlaybookCertificateLife(in *preflight.Input, h *facts.Host) time.Duration {
	if _, off := switched(h.Host, "openshift_certificate_expiry_fail_on_warn", false); off || in.Target.Minor() != v311 || !p.byPlaybook(in, h) {
		return 0
	}
	return time.Duration(number(h, "openshift_certificate_expiry_warning_days", 183)) * 24 * time.Hour
}

func (p *Platform) byPlaybook(in *preflight.Input, h *facts.Host) bool {
	return in.Operation == preflight.Upgrade && in.HasWork(h) && ((h.Roles.ControlPlane && needsPlaybook(in)) || p.delegates(in, h))
}

// number returns a variable that is a number above zero, or else the default.
func number(h *facts.Host, name string, otherwise float64) float64 {
	value, _ := text(h.Host, name)
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 {
		return n
	}
	return otherwise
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
	if docker, oldest := version.Of(h.Machine.Installed["docker"]), version.Of(hopTo(in.Target).oldestDocker); !docker.IsZero() && docker.Before(oldest) {
		findings = append(findings, preflight.Planned("docker is older than %s, so the vendor's playbook upgrades it", oldest).WithEvidence("docker "+docker.String()))
	}
	if len(findings) == 0 {
		return preflight.One(preflight.OK("memory and the runtime suit %s", in.Target.Minor()).WithEvidence(state + " It runs " + h.Node.Status.NodeInfo.ContainerRuntimeVersion + "."))
	}
	return findings
}

// Images are the one that every pod starts with and, once the node's network runs in pods, the one for that.
func (p *Platform) Images(in *preflight.Input, h *facts.Host) (images []string) {
	group, _ := groupOf(h)
	configMap := in.API.ConfigMaps[groupConfigMap(group.name)]
	if h.Roles.ControlPlane && !needsPlaybook(in) {
		return nil
	}
	settings := currentSettings(h.Machine)
	if configMap != nil && bootstraps(in.Target) {
		settings, _ = yamlmap.Parse(configMap.Data[configKey], configKind)
	}
	format := settings.Text("imageConfig.format")
	if inventoried, _ := text(h.Host, "oreg_url"); inventoried != "" && bootstraps(in.Target) && needsPlaybook(in) {
		format = inventoried // the playbook writes it into the node groups
	}
	return p.nodeImages(format, in.Target)
}

// nodeImages fills in a format such as registry/ose-${component}:${version}.
func (p *Platform) nodeImages(format string, target version.Version) (images []string) {
	if format == "" {
		return nil
	}
	components := []string{"node", "pod"}
	if !bootstraps(target) {
		components = components[1:]
	} else if p.service == "origin" {
		target = target.Minor()
	}
	for _, component := range components {
		images = append(images, strings.NewReplacer("${component}", component, "${version}", "v"+target.String()).Replace(format))
	}
	return images
}

// imageProbe pulls nothing. skopeo uses docker's credentials.
func imageProbe(image string) string {
	return fmt.Sprintf(`[ -n "$(docker images -q %s)" ] || timeout 30 skopeo inspect %s 2>&1 >/dev/null`, host.Quote(image), host.Quote("docker://"+image))
}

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
			if file := settings.Text(key); path.IsAbs(file) {
				files = append(files, facts.CertificateFile{Path: file})
			} else if file != "" {
				files = append(files, facts.CertificateFile{Path: path.Join(dir, file)})
			}
		}
	}
	optional := func(paths ...string) {
		for _, file := range paths {
			files = append(files, facts.CertificateFile{Path: file, Optional: true})
		}
	}
	settings := currentSettings(h.Machine)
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
