//go:build linux

package main

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
)

//go:embed ansible
var baselines embed.FS

// setup is a way to run a playbook of shell tasks.
type setup struct {
	name, strategy string
	// raw turns them into raw tasks, which are plain ssh commands.
	raw bool
}

var (
	pipelined = setup{name: "Ansible", strategy: "linear"}
	mitogen   = setup{name: "Ansible with Mitogen", strategy: "mitogen_linear"}
	raw       = setup{name: "Ansible with raw tasks", strategy: "linear", raw: true}
)

// needAnsible fails now, and not minutes into a row, if Ansible or Mitogen is missing.
func (b *bench) needAnsible() error {
	if _, err := b.play(mitogen, []byte("- hosts: localhost\n"), b.command); err != nil {
		return fmt.Errorf("this needs ansible-core and ansible-mitogen: %w", err)
	}
	return nil
}

// play runs a playbook with no connection open at the start, as nodelift has none. command makes the process.
func (b *bench) play(s setup, playbook []byte, command func(name string, args ...string) *exec.Cmd, args ...string) (cost, error) {
	if s.raw {
		playbook = bytes.ReplaceAll(playbook, []byte(" shell: "), []byte(" raw: "))
	}
	sockets, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return cost{}, err
	}
	if err := os.WriteFile(b.path("playbook.yml"), playbook, 0o600); err != nil {
		return cost{}, err
	}
	cmd := command("ansible-playbook", append(args, b.path("playbook.yml"))...)
	cmd.Env = append(os.Environ(), "ANSIBLE_STRATEGY="+s.strategy, "ANSIBLE_SSH_CONTROL_PATH_DIR="+sockets)
	return measure(cmd)
}

func (b *bench) command(name string, args ...string) *exec.Cmd {
	return exec.CommandContext(b.ctx, name, args...)
}
