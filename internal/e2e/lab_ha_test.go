//go:build lab

package e2e

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"nodelift/internal/event"
	"nodelift/internal/lab"
)

// stream runs a command that changes the cluster, and logs its events as they come.
func (c realCluster) stream(args ...string) ran {
	c.t.Helper()
	logged := func(e event.Event) bool {
		if e.Type != event.StepWaiting && e.Type != event.HostChecked {
			c.t.Log(e.Time.Format(time.TimeOnly), e.Type, e.Host, e.Step, e.Message)
		}
		return e.Type == event.RunFinished
	}
	args = append(args, "-i", c.Inventory(), "--yes", "-o", "json", "--ready-timeout", "15m")
	return watch(c.t, c.Command(c.t.Context(), binary, args...), cue{logged, func(*os.Process) {}})
}

// download copies a file from cp1, and returns the copy's path.
func (c realCluster) download(file string) string {
	c.t.Helper()
	content, err := c.SSH(c.t.Context(), "cp1", "cat "+file)
	copied := filepath.Join(c.t.TempDir(), "copy")
	if err = cmp.Or(err, os.WriteFile(copied, []byte(content), 0o600)); err != nil {
		c.t.Fatal(err)
	}
	return copied
}

// availability is what a client saw of some servers.
type availability struct {
	rounds, fewest int
	// missed counts, by host, the rounds in which its server did not answer.
	missed map[string]int
}

// poll asks a server on each host for the paths, every 2 s, until its result is fetched. It logs each change.
// A busy machine may be slow, so a timeout or a 503 is tried again. A refused connection is not.
func (c realCluster) poll(addresses map[string]string, port, authority, client string, paths ...string) func() availability {
	const pki = "/etc/kubernetes/pki/"
	options := []string{
		"-q", "--noproxy", "*", "--silent", "--fail", "--fail-early", "--max-time", "20", "--retry", "3", "--retry-delay", "1",
		"--cacert", c.download(pki + authority), "--cert", c.download(pki + client + ".crt"), "--key", c.download(pki + client + ".key"),
	}
	hosts := slices.Sorted(maps.Keys(addresses))
	round := func() (silent []string) {
		silent = slices.Clone(hosts)
		var asked sync.WaitGroup
		for i, host := range hosts {
			args := slices.Clone(options)
			for _, path := range paths {
				args = append(args, "https://"+addresses[host]+":"+port+path)
			}
			asked.Go(func() {
				if c.Command(context.Background(), "curl", args...).Run() == nil {
					silent[i] = ""
				}
			})
		}
		asked.Wait()
		return slices.DeleteFunc(silent, func(host string) bool { return host == "" })
	}
	if silent := round(); len(silent) > 0 {
		c.t.Fatalf("port %s of %v does not answer to begin with", port, silent)
	}
	ctx, stop := context.WithCancel(c.t.Context())
	seen := availability{fewest: len(hosts), missed: map[string]int{}}
	var polling sync.WaitGroup
	polling.Go(func() {
		for before := []string{}; ctx.Err() == nil; time.Sleep(2 * time.Second) {
			silent := round()
			seen.rounds, seen.fewest = seen.rounds+1, min(seen.fewest, len(hosts)-len(silent))
			for _, host := range silent {
				seen.missed[host]++
			}
			if !slices.Equal(silent, before) {
				c.t.Logf("%s port %s is silent on %v", time.Now().Format(time.TimeOnly), port, silent)
			}
			before = silent
		}
	})
	c.t.Cleanup(polling.Wait)
	return func() availability {
		stop()
		polling.Wait()
		return seen
	}
}

// fetchEtcd returns a directory with etcd and etcdctl, of the minor that the lab runs.
func fetchEtcd(t *testing.T) string {
	prefix := filepath.Join(t.TempDir(), "etcd")
	finish(t, exec.CommandContext(t.Context(), "micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "etcd=3.4.16")).exits(0)
	return filepath.Join(prefix, "bin")
}

// restoredKeys restores a snapshot, starts etcd from it on the loopback of the lab's namespace, and returns its keys under a prefix.
func (c realCluster) restoredKeys(tools, snapshot, prefix string) []string {
	c.t.Helper()
	const url = "http://127.0.0.1:2379"
	etcdctl := func(args ...string) string {
		return finish(c.t, c.Command(c.t.Context(), filepath.Join(tools, "etcdctl"), args...)).exits(0).stdout
	}
	data := filepath.Join(c.t.TempDir(), "data")
	etcdctl("snapshot", "restore", snapshot, "--data-dir", data)
	ctx, stop := context.WithCancel(c.t.Context())
	defer stop()
	etcd := c.Command(ctx, filepath.Join(tools, "etcd"), "--data-dir", data,
		"--listen-client-urls", url, "--advertise-client-urls", url, "--listen-peer-urls", "http://127.0.0.1:2380")
	if err := etcd.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = etcd.Wait() }) // it has been killed
	// etcdctl itself waits for the server.
	return strings.Fields(etcdctl("get", "--endpoints", url, "--command-timeout", "2m", "--prefix", "--keys-only", prefix))
}

func TestThreeControlPlanesInTheLab(t *testing.T) {
	tools := fetchEtcd(t)
	c := startLabAs(t, lab.HighlyAvailable)
	addresses := map[string]string{"cp1": "192.168.77.10", "cp2": "192.168.77.13", "cp3": "192.168.77.14"}
	polledAPI := c.poll(addresses, "6443", "ca.crt", "apiserver-kubelet-client", "/readyz", "/api/v1/namespaces/default")
	polledEtcd := c.poll(addresses, "2379", "etcd/ca.crt", "etcd/healthcheck-client", "/health")

	run := c.stream("upgrade", "--to", lab.NextVersion)
	api, etcd := polledAPI(), polledEtcd()
	t.Logf("the API servers: %+v; etcd's members: %+v", api, etcd)
	run.exits(0)

	if api.fewest < 1 || etcd.fewest < 2 {
		t.Errorf("at the worst moments, %d API servers answered and %d members of etcd were healthy", api.fewest, etcd.fewest)
	}
	for node := range addresses {
		if api.missed[node] == 0 {
			t.Errorf("the API server of %s was never seen to restart, so the polls show nothing", node)
		}
		if state := c.nodeState(node); state != "v"+lab.NextVersion+" True" {
			t.Errorf("%s is %q", node, state)
		}
		c.expect(node, "cd /etc/kubernetes/manifests; grep -l 'image: .*:v"+lab.NextVersion+"$' *", "kube-apiserver.yaml\nkube-controller-manager.yaml\nkube-scheduler.yaml")
	}

	const nodes = "/registry/minions/"
	keys := c.restoredKeys(tools, c.download("/var/lib/nodelift/backups/*/etcd-snapshot.db"), nodes)
	if !slices.Equal(keys, []string{nodes + "cp1", nodes + "cp2", nodes + "cp3"}) {
		t.Errorf("the restored etcd has the Nodes %q", keys)
	}
}
