package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"nodelift/internal/practice/fleet"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
)

// kubelet is one run of a node's kubelet.
type kubelet struct {
	*Node
	state   *fleet.Kubelet
	process *shell.Process
	release Release
	flags   fleet.Flags
}

func (n *Node) runKubelet(p *shell.Process, release Release, arguments []string) error {
	flags, err := fleet.ParseKubeletFlags(arguments, release.ownFlags())
	if err != nil {
		return fleet.Fatalf(p, "server.go:145", "%v", err)
	}
	k := &kubelet{Node: n, state: release.kubelet(flags), process: p, release: release, flags: flags}
	k.state.Provisional = !n.Files.Exists(nodeConfigFile)
	n.kubeletBootstraps.Store(release.Bootstraps())
	if err := n.RunKubelet(p, k.state, k.run); err != nil {
		return fleet.Fatalf(p, "server.go:233", "failed to run Kubelet: %v", err)
	}
	return nil
}

func (r Release) kubelet(flags fleet.Flags) *fleet.Kubelet {
	hard := "100Mi"
	if flags["eviction-hard"] != nil {
		hard = flags.Pairs("eviction-hard", "<")["memory.available"]
	}
	return &fleet.Kubelet{
		Version: r.Kubernetes, ManifestDir: flags.Get("pod-manifest-path"),
		Reserved: []map[string]string{{"memory": hard}, flags.Pairs("kube-reserved", "="), flags.Pairs("system-reserved", "=")},
	}
}

func (k *kubelet) run(ctx context.Context) error {
	if err := k.checkFiles(); err != nil {
		return err
	}
	user, err := k.clientIdentity(ctx)
	if err != nil {
		return err
	}
	if swaps := k.Swaps(); len(swaps) > 0 && k.release.Number >= swapFlagSince && k.flags.Get("fail-swap-on") != "false" {
		return fmt.Errorf("Running with swap on is not supported, please disable swap! or set --fail-swap-on flag to false. /proc/swaps contained: %v", swaps) //nolint:staticcheck // the kubelet's own words
	}
	if !k.Active("docker") {
		return errors.New("failed to create kubelet: failed to get docker version: " + machine.DockerDown)
	}
	return k.state.Report(ctx, k.nodeName(), user, func() { k.World.Go(func() { k.serve(ctx) }) })
}

func (k *kubelet) nodeName() string {
	return strings.ToLower(cmp.Or(k.flags.Get("hostname-override"), k.Hostname()))
}

// checkFiles opens the files that the flags name.
func (k *kubelet) checkFiles() error {
	for _, flag := range []string{"client-ca-file", "tls-cert-file", "tls-private-key-file"} {
		if file := k.flags.Get(flag); file != "" {
			if _, err := k.Files.ReadFile(file); err != nil {
				return fmt.Errorf("unable to load %s %s: %w", flag, file, err)
			}
		}
	}
	return nil
}
