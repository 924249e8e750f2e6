package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"nodelift/internal/practice/control"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// kubelet is one run of a node's kubelet.
type kubelet struct {
	*Node
	process *shell.Process
	release Release
	flags   flags
	// provisional says that it started without node-config.yaml.
	provisional bool
	kill        context.CancelCauseFunc

	registered, serving atomic.Bool
}

var errKilledBySync = errors.New("the sync pod killed the kubelet")

func logf(p *shell.Process, severity, source, format string, args ...any) {
	fmt.Fprintf(p.Stderr, "%s%s %7d %s] %s\n",
		severity, time.Now().UTC().Format("0102 15:04:05.000000"), machine.ServiceOf(p).PID, source, fmt.Sprintf(format, args...))
}

func fatalf(p *shell.Process, source, format string, args ...any) error {
	logf(p, "F", source, format, args...)
	return shell.Exit(255)
}

func (n *Node) runKubelet(p *shell.Process, release Release, arguments []string) error {
	flags, err := parseFlags(release, arguments)
	if err != nil {
		return fatalf(p, "server.go:145", "%v", err)
	}
	ctx, kill := context.WithCancelCause(p.Context)
	defer kill(nil)
	k := &kubelet{Node: n, process: p, release: release, flags: flags, kill: kill, provisional: !n.Files.Exists(nodeConfigFile)}
	if !p.FS.Root || !n.kubelet.CompareAndSwap(nil, k) {
		return fatalf(p, "server.go:233", "failed to run Kubelet: cannot listen on 0.0.0.0:10250")
	}
	logf(p, "I", "server.go:383", "Version: %s", release.Kubernetes)
	err = k.run(ctx)
	n.kubelet.Store(nil)
	if ctx.Err() == nil {
		return fatalf(p, "server.go:233", "failed to run Kubelet: %v", err)
	}
	if k.registered.Load() && !n.World.Ended() {
		n.World.SetOutage(n.Name, sim.KubeletDown, true)
		if errors.Is(context.Cause(ctx), errKilledBySync) {
			n.reportWorkloads(errKilledBySync.Error())
		} else {
			n.reportWorkloads("the node service was stopped")
		}
	}
	return nil
}

func (k *kubelet) run(ctx context.Context) error {
	if err := k.checkFiles(); err != nil {
		return err
	}
	user, err := k.clientIdentity(ctx)
	if err != nil {
		return err
	}
	if swaps := k.Swaps(); len(swaps) > 0 && k.release.Number >= swapFlagSince && k.flags.get("fail-swap-on") != "false" {
		return fmt.Errorf("Running with swap on is not supported, please disable swap! or set --fail-swap-on flag to false. /proc/swaps contained: %v", swaps) //nolint:staticcheck // the kubelet's own words
	}
	if !k.Active("docker") {
		return errors.New("failed to create kubelet: failed to get docker version: " + machine.DockerDown)
	}
	if name := k.nodeName(); name != k.Name || user.Name != nodeIdentity(name).Name {
		logf(k.process, "E", "kubelet_node_status.go:106", "Unable to register node %q with API server: nodes %[1]q is forbidden: user %q cannot modify it", name, user.Name)
		machine.ServiceOf(k.process).Ready()
		<-ctx.Done()
		return ctx.Err()
	}
	k.World.Go(func() { k.serve(ctx) })
	k.registered.Store(true)
	k.World.SetOutage(k.Name, sim.KubeletDown, false)
	k.postStatus(k.describe())
	logf(k.process, "I", "kubelet_node_status.go:85", "Successfully registered node %s", k.Name)
	machine.ServiceOf(k.process).Ready()
	for sim.Sleep(ctx, control.HeartbeatPeriod(k.World)) == nil {
		k.postStatus(nil)
	}
	return ctx.Err()
}

func (k *kubelet) nodeName() string {
	return strings.ToLower(cmp.Or(k.flags.get("hostname-override"), k.Hostname()))
}

// checkFiles opens the files that the flags name.
func (k *kubelet) checkFiles() error {
	for _, flag := range []string{"client-ca-file", "tls-cert-file", "tls-private-key-file"} {
		if file := k.flags.get(flag); file != "" {
			if _, err := k.Files.ReadFile(file); err != nil {
				return fmt.Errorf("unable to load %s %s: %w", flag, file, err)
			}
		}
	}
	return nil
}
