package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

// kubeletStartTime passes between a kubelet's start, which is all that systemd waits for, and its first report or its failure.
const kubeletStartTime = 100 * time.Millisecond

const stockKubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
authentication:
  anonymous:
    enabled: false
  webhook:
    enabled: true
  x509:
    clientCAFile: ` + pkiDir + `/ca.crt
authorization:
  mode: Webhook
cgroupDriver: systemd
clusterDNS:
- 10.96.0.10
clusterDomain: cluster.local
kind: KubeletConfiguration
rotateCertificates: true
staticPodPath: ` + manifestDir + "\n"

type kubeletConfiguration struct {
	metav1.TypeMeta
	StaticPodPath                              string
	FailSwapOn                                 *bool
	EvictionHard, KubeReserved, SystemReserved map[string]string
}

func (n *Node) kubelet(p *shell.Process) error {
	release, err := releaseOf(p)
	if err != nil {
		return err
	}
	if slices.Equal(p.Args, []string{"--version"}) {
		p.Linef("Kubernetes %s", release)
		return nil
	}
	if err := n.pause(p.Context, kubeletStartTime); err != nil {
		return err
	}
	if err := n.runKubelet(p, release); err != nil {
		fleet.Logf(p, "E", "run.go:72", `"command failed" err=%q`, err)
		return shell.Exit(1)
	}
	return nil
}

// pause takes no time while the cluster is being built.
func (n *Node) pause(ctx context.Context, d time.Duration) error {
	if !n.booted.Load() {
		return nil
	}
	return n.World.Pause(ctx, d)
}

func (n *Node) runKubelet(p *shell.Process, release Release) error {
	own := []string{"config", "fail-swap-on", "runtime-cgroups"}
	if release.Minor < sandboxFlagGone {
		own = append(own, "pod-infra-container-image")
	}
	flags, err := fleet.ParseKubeletFlags(p.Args, own)
	if err != nil {
		return fmt.Errorf("failed to parse kubelet flag: %w", err)
	}
	config, err := n.readKubeletConfig(flags.Get("config"))
	if err != nil {
		return fmt.Errorf("failed to load kubelet config file, path: %s, error: %w", flags.Get("config"), err)
	}
	k := &fleet.Kubelet{
		Version: release.String(), ManifestDir: config.StaticPodPath, PodHash: fmt.Sprint(release.Minor),
		Reserved: []map[string]string{{"memory": cmp.Or(config.EvictionHard["memory.available"], "100Mi")}, config.KubeReserved, config.SystemReserved},
	}
	k.Serving.Store(true)
	refusesSwap := config.FailSwapOn == nil || *config.FailSwapOn
	if flag := flags.Get("fail-swap-on"); flag != "" {
		refusesSwap = flag != "false"
	}
	err = n.RunKubelet(p, k, func(ctx context.Context) error {
		user, err := n.UserOf(flags.Get("kubeconfig"))
		switch {
		case err != nil:
			return fmt.Errorf("invalid kubeconfig: %w", err)
		case !n.Active("containerd"):
			return errors.New(machine.ContainerdDown)
		case refusesSwap && len(n.Swaps()) > 0:
			return errors.New("running with swap on is not supported, please disable swap or set --fail-swap-on flag to false")
		}
		return k.Report(ctx, strings.ToLower(cmp.Or(flags.Get("hostname-override"), n.Hostname())), user, func() { n.judgeKubelet(release) })
	})
	if err != nil {
		return fmt.Errorf("failed to run Kubelet: %w", err)
	}
	return nil
}

func (n *Node) readKubeletConfig(file string) (config kubeletConfiguration, err error) {
	data, err := n.Files.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(data, &config)
	}
	if err == nil && config.Kind != "KubeletConfiguration" {
		err = fmt.Errorf("no kind %q is registered for version %q", config.Kind, config.APIVersion)
	}
	return config, err
}
