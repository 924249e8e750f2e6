package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/control"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// Kubelet is one run of a node's kubelet, with what it made of its configuration.
type Kubelet struct {
	Version string
	// Reserved lists amounts, by resource, that pods cannot have.
	Reserved []map[string]string
	// ManifestDir holds its static pods. It re-creates those that a kubelet with another PodHash started.
	ManifestDir, PodHash string
	// Provisional says that it started on a configuration that is to be replaced.
	Provisional bool
	// Serving says that the API server can reach it.
	Serving atomic.Bool

	host       *Host
	process    *shell.Process
	kill       context.CancelCauseFunc
	registered atomic.Bool
}

// Logf writes a line in the format of klog.
func Logf(p *shell.Process, severity, source, format string, args ...any) {
	fmt.Fprintf(p.Stderr, "%s%s %7d %s] %s\n",
		severity, time.Now().UTC().Format("0102 15:04:05.000000"), machine.ServiceOf(p).PID, source, fmt.Sprintf(format, args...))
}

// Fatalf ends a process as klog does.
func Fatalf(p *shell.Process, source, format string, args ...any) error {
	Logf(p, "F", source, format, args...)
	return shell.Exit(255)
}

// Kubelet returns the kubelet that is running, registered or not, or nil.
func (h *Host) Kubelet() *Kubelet { return h.kubelet.Load() }

// killed is why a kubelet was ended by something other than its service.
type killed string

func (k killed) Error() string { return string(k) }

// Kill ends the kubelet's process. How says who did it.
func (k *Kubelet) Kill(how string) { k.kill(killed(how)) }

// RunKubelet makes k the host's kubelet while run lasts. It returns why the kubelet gave up, or nil if it was stopped.
func (h *Host) RunKubelet(p *shell.Process, k *Kubelet, run func(context.Context) error) error {
	ctx, kill := context.WithCancelCause(p.Context)
	defer kill(nil)
	k.host, k.process, k.kill = h, p, kill
	if !p.FS.Root || !h.kubelet.CompareAndSwap(nil, k) {
		return errors.New("cannot listen on 0.0.0.0:10250")
	}
	Logf(p, "I", "server.go:383", "Version: %s", k.Version)
	err := run(ctx)
	h.kubelet.Store(nil)
	if ctx.Err() == nil {
		return err
	}
	if k.registered.Load() && !h.World.Ended() {
		h.World.SetOutage(h.Name, sim.KubeletDown, true)
		how, _ := errors.AsType[killed](context.Cause(ctx))
		if how == "" {
			how = "the node service was stopped"
		}
		h.reportWorkloads(string(how))
	}
	return nil
}

// Report posts the status of the Node of that name, as the user, until ctx ends.
// The API takes it only from the host's own kubelet. Registered is called if it does.
func (k *Kubelet) Report(ctx context.Context, name string, user pki.Identity, registered func()) error {
	h := k.host
	if name != h.Name || user.Name != NodeIdentity(name).Name {
		Logf(k.process, "E", "kubelet_node_status.go:106", "Unable to register node %q with API server: nodes %[1]q is forbidden: user %q cannot modify it", name, user.Name)
		machine.ServiceOf(k.process).Ready()
		<-ctx.Done()
		return ctx.Err()
	}
	registered()
	k.registered.Store(true)
	h.World.SetOutage(h.Name, sim.KubeletDown, false)
	h.postStatus(h.describe(k))
	Logf(k.process, "I", "kubelet_node_status.go:85", "Successfully registered node %s", h.Name)
	machine.ServiceOf(k.process).Ready()
	for sim.Sleep(ctx, control.HeartbeatPeriod(h.World)) == nil {
		h.postStatus(nil)
	}
	return ctx.Err()
}

// reportWorkloads notes the pods that a kubelet leaves behind and that a drain would have moved.
func (h *Host) reportWorkloads(what string) {
	var left []string
	for _, pod := range h.fleet.Store.Drainable(h.Name) {
		if !api.PodFinished(pod) {
			left = append(left, pod.Namespace+"/"+pod.Name)
		}
	}
	if len(left) > 0 && !h.InPlaybook.Load() {
		h.World.Violationf(h.Name, "%s while it still ran ordinary pods: %s", what, strings.Join(left, ", "))
	}
}
