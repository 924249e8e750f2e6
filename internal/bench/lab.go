//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"nodelift/internal/event"
	"nodelift/internal/host"
	"nodelift/internal/lab"
)

var labWorkers = []string{"w1", "w2"}

// packPython borrows this machine's Python for Ansible's modules: the guests are the same Debian, and have none.
const packPython = "tar -C / -ch --exclude=config-3* --exclude=test usr/bin/python3 usr/lib/python3.11 usr/lib/x86_64-linux-gnu/libexpat.so.1"

// putBack takes a worker to where it was. The first contender gets it too, so that all start with warm caches.
const putBack = `set -e
[ -e /root/config.yaml ] || cp -a /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env /root
DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --reinstall --allow-downgrades --allow-change-held-packages {kubeadm,kubelet,kubectl}='` + lab.FromVersion + `-*'
apt-mark hold kubeadm kubelet kubectl
cp -a /root/config.yaml /root/kubeadm-flags.env /var/lib/kubelet
rm -rf /var/lib/nodelift /etc/kubernetes/tmp
apt-get clean
systemctl daemon-reload
systemctl restart kubelet`

type realCluster struct {
	*bench
	*lab.Lab
}

// lab upgrades the control plane once, and then the two workers with each contender.
func (b *bench) lab() (err error) {
	if err := b.needAnsible(); err != nil {
		return err
	}
	l, err := lab.Up(b.ctx, os.Stderr, lab.Quick)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Down()) }()
	c := realCluster{b, l}
	playbook, err := baselines.ReadFile("ansible/workers.yml")
	if err = errors.Join(err, c.onWorkers(c.lendPython)); err != nil {
		return err
	}
	if _, err := c.upgrade("kube_control_plane"); err != nil {
		return err
	}
	err = errors.Join(
		c.contend("nodelift", func() (cost, error) { return c.upgrade("kube_node") }),
		c.contend("nodelift, not waiting for the kubelet to last", func() (cost, error) { return c.upgrade("kube_node", "--settle", "1ms") }),
	)
	kubectl := c.KubectlCommand(b.ctx).Args
	variables, _ := json.Marshal(map[string]string{"version": lab.NextVersion, "kubectl": host.Quote(kubectl[len(c.inside("kubectl").Args)-1:]...)})
	for _, s := range []setup{pipelined, mitogen, raw} {
		err = errors.Join(err, c.contend(s.name, func() (cost, error) {
			return b.play(s, playbook, c.inside, "-i", c.Inventory(), "-e", string(variables))
		}))
	}
	return err
}

func (c realCluster) inside(name string, args ...string) *exec.Cmd {
	return c.Command(c.ctx, name, args...)
}

func (c realCluster) upgrade(limit string, flags ...string) (cost, error) {
	return measure(c.inside(c.path("nodelift"), append([]string{"upgrade", "-i", c.Inventory(), "--to", lab.NextVersion, "--limit", limit, "--yes", "-o", "json"}, flags...)...))
}

func (c realCluster) onWorkers(do func(node string) error) error {
	var all errgroup.Group
	for _, node := range labWorkers {
		all.Go(func() error { return do(node) })
	}
	return all.Wait()
}

func (c realCluster) lendPython(node string) error {
	archive, err := c.command("sh", "-c", packPython).Output()
	if err != nil {
		return fmt.Errorf("%s: %w", packPython, err)
	}
	unpack, err := c.SSHCommand(c.ctx, node, "tar -C / -x --skip-old-files && python3 -c 'import json, zlib'")
	if err == nil {
		unpack.Stdin = bytes.NewReader(archive)
		_, err = measure(unpack)
	}
	return err
}

// reset leaves both workers Ready at the old version, with one replica of the workload on each.
func (c realCluster) reset() error {
	err := c.onWorkers(func(node string) error {
		_, err := c.SSH(c.ctx, node, putBack)
		return err
	})
	if err != nil {
		return err
	}
	return c.kubectl(
		"uncordon w1 w2", "scale deployment/web --replicas=0", "wait pods -l app=web --for=delete --timeout=5m", awaitVersion(lab.FromVersion), awaitReady,
		"scale deployment/web --replicas=2", "wait deployment/web --for=jsonpath={.status.readyReplicas}=2 --timeout=5m",
	)
}

const awaitReady = "wait nodes w1 w2 --for=condition=Ready --timeout=5m"

func awaitVersion(version string) string {
	return "wait nodes w1 w2 --timeout=5m --for=jsonpath={.status.nodeInfo.kubeletVersion}=v" + version
}

func (c realCluster) kubectl(commands ...string) error {
	for _, command := range commands {
		if _, err := c.Kubectl(c.ctx, strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

func (c realCluster) contend(name string, upgrade func() (cost, error)) error {
	took, err := median(3, func() (cost, error) { return c.runFromStart(upgrade) })
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.print(name, took, "cordoned %.1f s in all%s", took.cordoned.Seconds(), stepTimes(took.output))
	return nil
}

func (c realCluster) runFromStart(upgrade func() (cost, error)) (cost, error) {
	if err := c.reset(); err != nil {
		return cost{}, fmt.Errorf("putting the workers back: %w", err)
	}
	cordoned, err := c.timeCordons()
	if err != nil {
		return cost{}, err
	}
	took, err := upgrade()
	if took.cordoned = cordoned(); err != nil {
		return took, err
	}
	return took, c.kubectl(awaitVersion(lab.NextVersion), awaitReady)
}

// timeCordons adds up how long the Nodes are cordoned, until the function that it returns is called.
func (c realCluster) timeCordons() (func() time.Duration, error) {
	ctx, stop := context.WithCancel(c.ctx)
	cmd := c.KubectlCommand(ctx, "get", "nodes", "--watch", "-o", `jsonpath={.metadata.name} {.spec.unschedulable}{"\n"}`)
	lines, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		stop()
		return nil, err
	}
	sum := make(chan time.Duration)
	go func() {
		since, total := map[string]time.Time{}, time.Duration(0)
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			node, cordoned, _ := strings.Cut(scanner.Text(), " ")
			if began, was := since[node]; was {
				total += time.Since(began)
				delete(since, node)
			}
			if cordoned == "true" {
				since[node] = time.Now()
			}
		}
		_ = cmd.Wait() // it is killed
		sum <- total
	}()
	return func() time.Duration {
		time.AfterFunc(2*time.Second, stop) // the last uncordon has to reach it
		return <-sum
	}, nil
}

// stepTimes lists where nodelift's time went, with each step added up over the hosts. It is empty for other output.
func stepTimes(output []byte) (text string) {
	var order []string
	took, began := map[string]time.Duration{}, map[string]time.Time{}
	for line := range bytes.Lines(output) {
		var e event.Event
		_ = json.Unmarshal(line, &e) // a line that is no event has no type
		if e.Type == event.PreflightStarted || e.Type == event.PreflightDone {
			e.Step = "preflight"
		}
		switch e.Type {
		case event.StepStarted, event.PreflightStarted:
			began[e.Host] = e.Time
		case event.StepDone, event.PreflightDone:
			if _, listed := took[e.Step]; !listed {
				order = append(order, e.Step)
			}
			took[e.Step] += e.Time.Sub(began[e.Host])
		}
	}
	for _, step := range order {
		text += fmt.Sprintf("; %s %.1f s", step, took[step].Seconds())
	}
	return text
}
