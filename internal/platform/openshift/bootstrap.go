package openshift

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"nodelift/actions"
	"nodelift/internal/event"
	"nodelift/internal/facts"
	"nodelift/internal/host"
	"nodelift/internal/kube"
	"nodelift/internal/plan"
	"nodelift/internal/wait"
	"nodelift/internal/words"
	"nodelift/internal/yamlmap"
)

// launcher starts the kubelet from the synced file, or from the bootstrap one until that has come.
const launcher = `#!/bin/sh
# Starts the kubelet with the flags that the node's configuration file stands for.
set -e
file=` + configPath + `
[ -f "$file" ] || file=` + bootstrapConfigPath + `
kubelet_flags=$(/usr/bin/openshift-node-config --config="$file")
# The flags come quoted for a shell.
eval "exec /usr/bin/hyperkube kubelet --v=${DEBUG_LOGLEVEL:-2} $kubelet_flags"
`

// staleNetworkState makes a booting node wait for its network pods, which write these files again.
const staleNetworkState = "r /etc/cni/net.d/80-openshift-network.conf\nr /etc/origin/openvswitch/conf.db\n"

// bootstrapped reports whether the conversion has run to its end: the launcher is written last.
func bootstrapped(m *facts.Machine) bool {
	return m.Answers["launcher"].OK && m.Answers["bootstrap-config"].OK
}

// bootstrapConfig turns a node's own configuration into one that asks the cluster for its certificates.
func bootstrapConfig(current string) (string, error) {
	config, err := yamlmap.Parse(current, configKind)
	if err != nil {
		return "", err
	}
	config.Set("masterKubeConfig", "node.kubeconfig")
	config.Set("servingInfo.certFile", "")
	config.Set("servingInfo.keyFile", "")
	config.Set("servingInfo.clientCA", "client-ca.crt")
	for name, value := range map[string]string{
		"bootstrap-kubeconfig": bootstrapKubeconfig,
		"cert-dir":             nodeDir + "/certificates",
		"feature-gates":        "RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true",
		"pod-manifest-path":    nodeDir + "/pods",
		"rotate-certificates":  "true",
	} {
		config.Set("kubeletArguments."+name, []string{value})
	}
	return config.String(), nil
}

// setVariable gives a shell variable in an environment file a new value.
func setVariable(file, name, value string) string {
	line := name + "=" + value
	if assignment := regexp.MustCompile(`(?m)^` + name + `=.*$`); assignment.MatchString(file) {
		return assignment.ReplaceAllLiteralString(file, line)
	}
	if file != "" && !strings.HasSuffix(file, "\n") {
		file += "\n"
	}
	return file + line + "\n"
}

var logLevel = regexp.MustCompile(`(?m)^OPTIONS=.*--loglevel=(\d+)`)

func bootstrapSysconfig(old string, n *actions.Node, group nodeGroup) string {
	if level := logLevel.FindStringSubmatch(old); level != nil {
		old = setVariable(old, "DEBUG_LOGLEVEL", level[1])
	}
	old = setVariable(old, "OPTIONS", "")
	old = setVariable(old, "IMAGE_VERSION", "v"+n.Target.String())
	return setVariable(old, "BOOTSTRAP_CONFIG_NAME", group.name)
}

// bootstrap converts a 3.9 node. Any part of it can run again, as long as the service has not started since.
func (p *Platform) bootstrap(n *actions.Node, group nodeGroup) plan.Step {
	answers := n.Facts.Machine.Answers
	source, current := currentConfig(n.Facts.Machine)
	converted, _ := bootstrapConfig(current)   // preflight has reported a file that does not parse
	settings := n.Facts.Machine.Kubelet.Config // so that the diff shows settings, not layout
	unit := p.unitFile("", "", "ExecStart="+launcherPath)
	edits := []host.Edit{
		{Path: p.sysconfig(), Change: func(old string) (string, error) { return bootstrapSysconfig(old, n, group), nil }},
		host.Write("/etc/tmpfiles.d/cleanup-cni.conf", 0o644, staleNetworkState),
		host.Write(p.unitPath(), 0o644, unit),
		host.Write(launcherPath, 0o500, launcher),
	}
	if group.nodeName != "" {
		edits = append([]host.Edit{host.Write(nameOverridePath, 0o644, group.nodeName)}, edits...)
	}
	return plan.Step{
		Step: event.Step{
			ID:   "bootstrap",
			What: "Back up " + nodeDir + ", and convert the node to bootstrap from the group " + group.name,
			Why:  "From 3.10 a node gets its certificates and its configuration from the cluster, and Open vSwitch runs in a pod.",
			Diff: words.Diff(bootstrapConfigPath, settings.String(), converted) +
				words.Diff(p.sysconfig(), answers["sysconfig"].Text, bootstrapSysconfig(answers["sysconfig"].Text, n, group)) +
				words.Diff(p.unitPath(), answers["unit-file"].Text, unit) + words.Diff(launcherPath, "", launcher),
		},
		Commits: true,
		Do: func(ctx context.Context, report wait.Reporter) error {
			if err := keepCredentials(ctx, n, source); err != nil {
				return err
			}
			if err := n.Host.Detach(ctx, report, host.Command{Name: "bootstrap", For: "the old node setup to be removed", Script: p.removeOldSetup() + relabel(n.Target), Timeout: actions.CommandTimeout}); err != nil {
				return err
			}
			return n.Edit(ctx, edits...)
		},
	}
}

// keepCredentials backs up the node's directory, and makes the bootstrap files from what is about to be deleted.
func keepCredentials(ctx context.Context, n *actions.Node, source string) error {
	if err := n.Keep(ctx, nodeDir); err != nil {
		return err
	}
	// After an attempt that got further, only the bootstrap file is left.
	current, err := n.Host.Output(ctx, host.Cat(source)+" 2>/dev/null || "+host.Cat(bootstrapConfigPath))
	if err != nil {
		return err
	}
	converted, err := bootstrapConfig(current)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	config, _ := yamlmap.Parse(current, configKind)
	credentials := resolve(nodeDir, config.Text("masterKubeConfig"))
	kubeconfig, err := n.Host.Output(ctx, host.Cat(bootstrapKubeconfig)+" 2>/dev/null || "+host.Cat(credentials))
	if err != nil {
		return err
	}
	access, err := kube.ParseHostConfig(kubeconfig)
	if err != nil {
		return fmt.Errorf("%s: %w", credentials, err)
	}
	return n.Edit(ctx,
		host.Write(bootstrapKubeconfig, 0o600, kubeconfig),
		host.Write(nodeDir+"/client-ca.crt", 0o644, string(access.CAData)),
		host.Write(bootstrapConfigPath, 0o600, converted),
	)
}

func (p *Platform) removeOldSetup() string {
	const registryTrust = "/etc/docker/certs.d/docker-registry.default.svc:5000"
	return fmt.Sprintf(`set -e
if rpm -q openvswitch >/dev/null; then yum remove -y openvswitch; fi
rm -f /etc/systemd/system/openvswitch.service /etc/systemd/system/%[2]s-dep.service /etc/systemd/system/docker.service.d/docker-sdn-ovs.conf
rm -rf %[1]s/node.kubeconfig %[1]s/node-config.yaml %[1]s/certificates
mkdir -p %[1]s/pods %[3]s
ln -sfn %[1]s/client-ca.crt %[3]s/node-client-ca.crt
`, nodeDir, p.unit(), registryTrust)
}
