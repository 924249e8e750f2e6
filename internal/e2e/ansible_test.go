//go:build components

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// After its pause, this playbook has the practice master's own one do the upgrade.
const pausingPlaybook = `- hosts: localhost
  connection: local
  gather_facts: false
  vars: {ansible_become: false}
  tasks:
  - name: Wait as the vendor's playbook does
    pause: {seconds: 2}
  - name: See the operator's variable
    assert: {that: "greeting == 'hello'"}
  - name: Upgrade the masters
    command: >-
      ssh -F DIR/ssh_config master1.practice.test
      'cd /usr/share/ansible/openshift-ansible && ansible-playbook -i /etc/ansible/hosts PLAYBOOK'
`

func TestRealAnsiblePausesAndEndsUnderABackgroundedNodelift(t *testing.T) {
	const playbook = "playbooks/byo/openshift-cluster/upgrades/v3_11/upgrade_control_plane.yml"
	c := rehearse(t, "eviction", at("3.10", "3.11"))
	dir, vendor := filepath.Dir(c.Inventory()), t.TempDir()
	c.must(os.MkdirAll(filepath.Dir(filepath.Join(vendor, playbook)), 0o755))
	c.must(os.WriteFile(filepath.Join(vendor, playbook), []byte(strings.NewReplacer("DIR", dir, "PLAYBOOK", playbook).Replace(pausingPlaybook)), 0o600))
	c.must(os.WriteFile(filepath.Join(vendor, "openshift-ansible.spec"), []byte("Version: 3.11.0\n"), 0o600))

	term, status := inShell(t, dir, `XDG_STATE_HOME=$PWD/state "$NODELIFT" upgrade -i hosts --to 3.11 --yes -e greeting=hello --playbook-host= --playbook-dir `+vendor+` > log & wait $!`)
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	if status != 0 || !strings.Contains(string(log), "upgrade_control_plane.yml on this machine") {
		t.Fatalf("status %d:\n%s\n%s", status, log, term.screen())
	}
	outputs, _ := filepath.Glob(filepath.Join(dir, "state/nodelift/commands/*.log"))
	if output, _ := os.ReadFile(append(outputs, "")[0]); !strings.Contains(string(output), "Pausing for 2 seconds") || !strings.Contains(string(output), "failed=0") {
		t.Errorf("Ansible printed:\n%s", output)
	}
	c.isUpgraded("3.11")
}
