//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"nodelift/internal/facts"
	"nodelift/internal/finding"
	"nodelift/internal/host"
	"nodelift/internal/platform/kubeadm"
	"nodelift/internal/remote"
	"nodelift/internal/words"
)

const (
	isolatedIn     = "NODELIFT_BENCH_ISOLATED_IN"
	preflightHosts = 27
	// preflightTasks is how many tasks a playbook that can be read would spread the probes over.
	preflightTasks = 12
)

// startSSHD serves every loopback address. Root's account and home are the namespace's own.
const startSSHD = `set -eu
mount -t proc proc /proc
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/sshd home
ip link set lo up
sed "s|^root:.*|root:*:0:0::$PWD/home:/bin/sh|" /etc/passwd >passwd
mount --bind passwd /etc/passwd
ssh-keygen -q -N '' -t ed25519 -f key
ssh-keygen -q -N '' -t ed25519 -f host_key
echo "127.0.1.* $(cat host_key.pub)" >known_hosts
/usr/sbin/sshd -f /dev/null -h "$PWD/host_key" -o AuthorizedKeysFile="$PWD/key.pub" -o StrictModes=no -o MaxStartups=200 -o PidFile=none
{
	echo "[kube_node]"
	for i in $(seq "$1"); do echo "127.0.1.$i"; done
	echo "[all:vars]
ansible_user=root
ansible_ssh_private_key_file=$PWD/key
ansible_ssh_common_args='-o UserKnownHostsFile=$PWD/known_hosts'"
} >hosts
until [ -n "$(ss -Hltn)" ]; do sleep 0.1; done
`

// preflight runs in namespaces of its own, so that its server cannot be reached from outside, and ends with it.
func (b *bench) preflight() error {
	self, err := os.Executable()
	if err = errors.Join(err, b.needAnsible()); err != nil {
		return err
	}
	cmd := b.command(self)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedIn+"="+b.dir), b.dir, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET}
	return cmd.Run()
}

func (b *bench) isolatedPreflight() error {
	if _, err := measure(b.command("sh", "-c", startSSHD, "sh", fmt.Sprint(preflightHosts))); err != nil {
		return err
	}
	probes, err := recordProbes(b.ctx)
	if err != nil {
		return err
	}
	ours, err := median(5, b.checkOverSSHD)
	if err != nil {
		return err
	}
	b.print("nodelift check", ours, "%d hosts, %d probes each", preflightHosts, len(probes))
	bare, err := median(5, func() (cost, error) { return b.bareSSH(strings.Join(probes, "")) })
	if err != nil {
		return err
	}
	b.print("bare parallel ssh", bare, "nodelift takes %.2fx as long", ratio(ours.wall, bare.wall))
	for _, tasks := range []int{preflightTasks, 1} {
		for _, s := range []setup{pipelined, mitogen, raw} {
			theirs, err := b.play(s, playbookOf(probes, tasks), b.command, "-i", "hosts")
			if err != nil {
				return err
			}
			b.print(fmt.Sprintf("%s, %s", s.name, words.Count(tasks, "task")), theirs, "nodelift is %.1fx as fast", ratio(theirs.wall, ours.wall))
		}
	}
	return nil
}

// checkOverSSHD ends with blockers, as the hosts have no cluster. Each of them has to have answered.
func (b *bench) checkOverSSHD() (cost, error) {
	c, err := measure(b.command("sh", "-c", "exec ./nodelift check -i hosts -o json 2>/dev/null"), 3)
	var report struct{ Findings []finding.Finding }
	if err = errors.Join(err, json.Unmarshal(c.output, &report)); err != nil {
		return c, err
	}
	reached := slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Check != "ssh" || f.Severity != finding.OK })
	if len(reached) != preflightHosts {
		return c, fmt.Errorf("nodelift reached %d hosts:\n%s", len(reached), c.output)
	}
	return c, nil
}

func (b *bench) bareSSH(script string) (cost, error) {
	if err := os.WriteFile("script", []byte(script), 0o600); err != nil {
		return cost{}, err
	}
	return measure(b.command("sh", "-c", `for i in $(seq "$1"); do
	ssh -F none -i key -o UserKnownHostsFile=known_hosts -o KexAlgorithms=curve25519-sha256 "127.0.1.$i" sh <script & all="$all $!"
done
for pid in $all; do wait "$pid" || exit; done`, "sh", fmt.Sprint(preflightHosts)))
}

func playbookOf(probes []string, tasks int) []byte {
	playbook := []byte("- hosts: all\n  tasks:\n")
	for i := range tasks {
		script, _ := json.Marshal(strings.Join(probes[i*len(probes)/tasks:(i+1)*len(probes)/tasks], ""))
		playbook = fmt.Appendf(playbook, "    - shell: \"{{ script }}\"\n      vars: {script: !unsafe %s}\n", script)
	}
	return playbook
}

// recorder is a connection to this machine that keeps the scripts.
type recorder struct {
	host.Connection
	scripts strings.Builder
}

func (r *recorder) Run(ctx context.Context, script string) (remote.Result, error) {
	r.scripts.WriteString(script)
	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Stdout = &stdout
	err := cmd.Run()
	return remote.Result{Stdout: stdout.Bytes()}, err
}

var oneProbe = regexp.MustCompile(`(?s).*?"\$\?"\n`)

// recordProbes returns the very commands that preflight sends to a worker when there is no API to ask.
func recordProbes(ctx context.Context) ([]string, error) {
	var r recorder
	layout := kubeadm.Platform{}.Layout()
	machine, err := facts.AskMachine(ctx, host.Host{Connection: &r}, layout, true)
	if err != nil {
		return nil, err
	}
	err = facts.AskDetails(ctx, host.Host{Connection: &r}, layout.Certificates(&facts.Host{Machine: machine})).Err
	return oneProbe.FindAllString(r.scripts.String(), -1), err
}
