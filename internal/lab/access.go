package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const (
	knownHosts = "known_hosts"
	kubeconfig = "admin.conf"
)

// Inventory returns the path of an Ansible inventory of the lab, which logs in as ops and becomes root by sudo.
func (l *Lab) Inventory() string { return l.runFile("inventory.ini") }

// Kubeconfig returns the path of the cluster's admin kubeconfig.
func (l *Lab) Kubeconfig() string { return l.runFile(kubeconfig) }

// Command prepares a program to run inside the namespace, the only place from which the guests can be reached.
func (l *Lab) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	return command(ctx, "ip", append([]string{"netns", "exec", l.namespace(), name}, args...)...)
}

// SSH runs a bash script as root on a node and returns its standard output. The script is read to its end before
// it starts, so its commands cannot swallow the rest of it.
func (l *Lab) SSH(ctx context.Context, node, script string) (string, error) {
	cmd, err := l.SSHCommand(ctx, node, `eval "$(cat)"`)
	if err != nil {
		return "", err
	}
	cmd.Stdin = strings.NewReader(script)
	return output(cmd)
}

// SSHCommand prepares ssh to run a command as root on a node, or a login shell if there is no command.
func (l *Lab) SSHCommand(ctx context.Context, node string, remote ...string) (*exec.Cmd, error) {
	n, err := nodeNamed(node)
	if err != nil {
		return nil, err
	}
	args := []string{
		"-F", "none", "-i", l.runFile(rootKey),
		"-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes", "-o", "LogLevel=ERROR",
		"-o", "ConnectTimeout=60", "-o", "ServerAliveInterval=30",
		// The first contact, while the cluster is built, records the key that the guest has just made.
		"-o", "StrictHostKeyChecking=accept-new", "-o", "UserKnownHostsFile=" + l.runFile(knownHosts),
		// The default key exchange is slow under emulation.
		"-o", "KexAlgorithms=curve25519-sha256",
		"--", "root@" + n.Address(),
	}
	return l.Command(ctx, "ssh", append(args, remote...)...), nil
}

// Kubectl runs kubectl as the cluster's administrator and returns its standard output.
func (l *Lab) Kubectl(ctx context.Context, args ...string) (string, error) {
	return output(l.KubectlCommand(ctx, args...))
}

// KubectlCommand prepares kubectl to run as the cluster's administrator.
func (l *Lab) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	access := []string{"--kubeconfig", l.Kubeconfig(), "--cache-dir", l.runFile("kubectl-cache")}
	return l.Command(ctx, l.runFile("kubectl"), append(access, args...)...)
}

func (l *Lab) writeInventory() error {
	var text []byte
	group := func(name string, members ...node) {
		text = fmt.Appendf(text, "[%s]\n", name)
		for _, n := range members {
			text = fmt.Appendf(text, "%s ansible_host=%s\n", n.Name, n.Address())
		}
		text = append(text, '\n')
	}
	group("kube_control_plane", l.controlPlanes()...)
	group("kube_node", l.workers()...)
	text = fmt.Appendf(text, `[all:vars]
ansible_user=ops
ansible_become=true
ansible_ssh_private_key_file=%s
ansible_ssh_common_args='-o UserKnownHostsFile=%s'
`, l.runFile(opsKey), l.runFile(knownHosts))
	return os.WriteFile(l.Inventory(), text, 0o644)
}
