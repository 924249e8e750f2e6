package lab

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
)

// clusterSources is all that decides what the saved cluster is, given the disk, and so keys it in the cache.
//
//go:embed cluster cluster.go guest.go network.go
var clusterSources embed.FS

const snapshot = "ready"

// sharedEndpoint is the API's name where there are several control planes. On each of them it means that host.
const sharedEndpoint = "api.lab.invalid"

// buildCluster boots fresh guests, forms the cluster, and leaves their disks and memory in dir.
func (l *Lab) buildCluster(ctx context.Context, diskDir, dir string) error {
	if err := l.form(ctx, diskDir, l.bootGuest); err != nil {
		return err
	}
	l.report("saving the cluster")
	return l.save(ctx, dir)
}

// form boots fresh nodes and makes a Ready cluster of them.
func (l *Lab) form(ctx context.Context, diskDir string, boot func(ctx context.Context, n node, diskDir string) error) error {
	if err := l.prepareRun(ctx, diskDir); err != nil {
		return err
	}
	l.report("booting the nodes")
	if err := eachNode(ctx, l.nodes, func(ctx context.Context, n node) error { return boot(ctx, n, diskDir) }); err != nil {
		return err
	}
	l.report("running kubeadm init")
	if err := l.join(ctx, firstControlPlane); err != nil {
		return err
	}
	admin, err := l.SSH(ctx, firstControlPlane.Name, "cat /etc/kubernetes/admin.conf")
	if err != nil {
		return err
	}
	admin = strings.Replace(admin, sharedEndpoint, firstControlPlane.Address(), 1)
	if err := os.WriteFile(l.Kubeconfig(), []byte(admin), 0o600); err != nil {
		return err
	}
	l.report("joining the other nodes")
	for _, n := range l.controlPlanes()[1:] { // etcd takes one new member at a time
		if err := l.join(ctx, n); err != nil {
			return err
		}
	}
	if err := eachNode(ctx, l.workers(), l.join); err != nil {
		return err
	}
	l.report("starting the workload")
	return l.deploy(ctx)
}

func (l *Lab) waitBooted(ctx context.Context, n node) error {
	return waitFor(ctx, patience, "sshd and containerd", func(ctx context.Context) error {
		_, err := l.SSH(ctx, n.Name, "systemctl start containerd")
		return err
	})
}

func (l *Lab) join(ctx context.Context, n node) error {
	templates, err := template.ParseFS(clusterSources, "cluster/*.tmpl")
	if err != nil {
		return err
	}
	endpoint := ""
	if len(l.controlPlanes()) > 1 {
		endpoint = sharedEndpoint
	}
	var script strings.Builder
	err = templates.ExecuteTemplate(&script, "join.sh.tmpl", struct {
		node
		First                         bool
		APIAddress, Endpoint, Version string
	}{n, n == firstControlPlane, firstControlPlane.Address(), endpoint, FromVersion})
	if err != nil {
		return err
	}
	_, err = l.SSH(ctx, n.Name, script.String())
	return err
}

func (l *Lab) deploy(ctx context.Context) error {
	if err := l.apply(ctx, "cluster/coredns.yaml"); err != nil {
		return err
	}
	if len(l.workers()) == 0 {
		return l.waitHealthy(ctx)
	}
	// A worker that still had its not-ready taint would lose its replica to the other.
	err := l.expect(ctx, "both workers to take pods", []string{"w1:True:", "w2:True:"}, "nodes", "w1", "w2",
		eachItem(`{.metadata.name}:`+readyStatus+`:{.spec.taints[*].key}`))
	if err != nil {
		return err
	}
	if err := l.apply(ctx, "cluster/web.yaml"); err != nil {
		return err
	}
	return l.waitHealthy(ctx)
}

func (l *Lab) apply(ctx context.Context, manifest string) error {
	content, err := clusterSources.ReadFile(manifest)
	if err != nil {
		return err
	}
	return waitFor(ctx, patience, "the API to take "+manifest, func(ctx context.Context) error {
		// Validating would have the emulated API server build its whole OpenAPI document.
		cmd := l.KubectlCommand(ctx, "apply", "--server-side", "--validate=false", "--filename=-")
		cmd.Stdin = strings.NewReader(string(content))
		return run(cmd)
	})
}

const readyStatus = `{.status.conditions[?(@.type=="Ready")].status}`

func eachItem(fields string) string { return `--output=jsonpath={range .items[*]}` + fields + ` {end}` }

// waitHealthy waits for the state in which the cluster is saved and handed out.
func (l *Lab) waitHealthy(ctx context.Context) error {
	// In full: four static pods on each control plane, and one replica of web on each worker.
	var pods []string
	for _, n := range slices.Concat(slices.Repeat(l.controlPlanes(), 4), l.workers()) {
		pods = append(pods, n.Name+":True")
	}
	slices.Sort(pods)
	if err := l.expect(ctx, "the pods to be Ready", pods, "pods", "--all-namespaces", eachItem(`{.spec.nodeName}:`+readyStatus)); err != nil {
		return err
	}
	if err := l.expect(ctx, "the nodes to be Ready", slices.Repeat([]string{"True"}, len(l.nodes)), "nodes", eachItem(readyStatus)); err != nil || len(l.workers()) == 0 {
		return err
	}
	return l.expect(ctx, "the budget to allow a disruption", []string{"1"}, "poddisruptionbudgets", eachItem(`{.status.disruptionsAllowed}`))
}

// expect waits until "kubectl get" prints the words of want, which is sorted, in any order.
func (l *Lab) expect(ctx context.Context, what string, want []string, get ...string) error {
	return waitFor(ctx, patience, what, func(ctx context.Context) error {
		words, err := l.get(ctx, get...)
		if slices.Sort(words); err == nil && !slices.Equal(words, want) {
			return fmt.Errorf("got %q, want %q", words, want)
		}
		return err
	})
}

func (l *Lab) get(ctx context.Context, args ...string) ([]string, error) {
	out, err := l.Kubectl(ctx, append([]string{"get", "--request-timeout=30s"}, args...)...)
	return strings.Fields(out), err
}

func (l *Lab) save(ctx context.Context, dir string) error {
	// All are paused before any is saved, so that none sees the others go silent.
	for _, line := range []string{"stop", "savevm " + snapshot} {
		if err := eachNode(ctx, l.nodes, func(ctx context.Context, n node) error { return l.monitor(ctx, n, line) }); err != nil {
			return err
		}
	}
	if err := l.stop(); err != nil {
		return err
	}
	keep := []string{kubeconfig, knownHosts}
	for _, n := range l.nodes {
		keep = append(keep, n.disk())
	}
	for _, name := range keep {
		if err := os.Rename(l.runFile(name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
