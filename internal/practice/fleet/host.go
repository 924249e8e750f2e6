package fleet

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodelift/internal/practice/api"
	"nodelift/internal/practice/machine"
	"nodelift/internal/practice/pki"
	"nodelift/internal/practice/shell"
	"nodelift/internal/practice/sim"
)

// Software is what a platform tells the fleet about one of its hosts.
type Software struct {
	// KubeletRoot holds the pods' volumes.
	KubeletRoot string
	// Runtime is as in a Node's status: NAME://VERSION.
	Runtime string
	// RunContainer runs a static pod's process, which calls ready once it would pass its probe.
	RunContainer func(p *shell.Process, spec corev1.Container, ready func()) error
	// Logs holds, by namespace, what the pods that are not static print.
	Logs map[string]*sim.Lines
}

// Host is a machine with a cluster's software on it.
type Host struct {
	*machine.Machine
	Software

	// InPlaybook says that the vendor's playbook is restarting the node without a drain, which is its own doing.
	InPlaybook atomic.Bool
	API, Etcd  Listener
	// Controllers holds their minor while they run here.
	Controllers atomic.Int32

	fleet    *Fleet
	kubelet  atomic.Pointer[Kubelet]
	pressure atomic.Bool
	static   staticPods
}

// Add makes a machine one of the fleet.
func (f *Fleet) Add(m *machine.Machine, software Software) *Host {
	h := &Host{Machine: m, Software: software, fleet: f}
	h.static.byFile = map[string]*staticPod{}
	f.hosts.Store(m.Name, h)
	return h
}

// Put writes files, by path, and their directories.
func (h *Host) Put(contents map[string]string, mode fs.FileMode) (err error) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		err = errors.Join(err, h.Files.Put(name, contents[name], mode))
	}
	return err
}

// NodeIdentity is whom the kubelet of that name proves to be.
func NodeIdentity(name string) pki.Identity {
	return pki.Identity{Name: "system:node:" + name, Groups: []string{"system:nodes"}}
}

// UserOf returns whom a kubeconfig on this host proves its holder to be.
func (h *Host) UserOf(kubeconfig string) (pki.Identity, error) {
	data, err := h.Files.ReadFile(kubeconfig)
	if err != nil {
		return pki.Identity{}, err
	}
	user, err := pki.CurrentUser(data)
	if err != nil {
		return pki.Identity{}, fmt.Errorf("error loading config file %q: %w", kubeconfig, err)
	}
	certificate := user.ClientCertificateData
	if certificate == nil {
		if certificate, err = h.Files.ReadFile(user.ClientCertificate); err != nil {
			return pki.Identity{}, fmt.Errorf("unable to read client-cert: %w", err)
		}
	}
	return h.fleet.Authority.Verify(certificate, x509.ExtKeyUsageClientAuth)
}

// fillVolumes gives each emptyDir of a starting pod a directory, with a file "data" in it.
func (h *Host) fillVolumes(pod *corev1.Pod) {
	for _, volume := range pod.Spec.Volumes {
		if volume.EmptyDir == nil {
			continue
		}
		dir := path.Join(h.KubeletRoot, "pods", string(pod.UID), "volumes/kubernetes.io~empty-dir", volume.Name)
		if err := h.Files.Put(dir+"/data", pod.Name+"\n", 0o644); err != nil {
			h.World.Violationf(h.Name, "pod %s lacks its volume: %v", pod.Name, err)
		}
	}
}

// Await waits for something that comes about when the host first boots.
func (h *Host) Await(ctx context.Context, up func() bool) error {
	if err := sim.Await(ctx, time.Millisecond, time.Minute, up); err != nil {
		return fmt.Errorf("%s: its services did not start: %w", h.Name, err)
	}
	return nil
}

// Reported says that the Node has a status, and a kubelet to keep it.
func (h *Host) Reported() bool {
	node, err := h.fleet.Store.Nodes.Get("", h.Name)
	return err == nil && api.ReadyCondition(node) != nil && h.fleet.KubeletUp(h.Name)
}
