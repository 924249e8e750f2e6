package inventory_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"nodelift/inventory"
)

func connection(t *testing.T, h *inventory.Host, flags inventory.ConnectionFlags) inventory.Connection {
	t.Helper()
	c, err := h.Connection(flags)
	check(t, err)
	return c
}

// enterConfig keeps the developer's own Ansible settings out of a test.
func enterConfig(t *testing.T, content files) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "ANSIBLE_") {
			t.Setenv(name, "")
		}
	}
	content.enter(t)
	check(t, os.Chmod(".", 0o700))
	t.Setenv("HOME", "home")
}

func TestConnectionDefaults(t *testing.T) {
	equal(t, inventory.Connection{
		Name: "h", Address: "h", HostKeyChecking: true, Timeout: 10 * time.Second, BecomeMethod: "sudo", BecomeUser: "root",
	}, connection(t, fromText(t, "h").Hosts()[0], inventory.ConnectionFlags{}))
}

func TestConnectionPrecedence(t *testing.T) {
	enterConfig(t, files{
		"ansible.cfg": "\uFEFF" + `[defaults]
  inventory = hosts ; a comment
  Remote_User: from-cfg
  remote_port = 2200
  timeout = 5
  host_key_checking = False # as Ansible reads it
[ssh_connection]
ssh_args = -o ControlPath=%(directory)s/#x
    -C
ssh_common_args = -o From=cfg
[privilege_escalation]
become_user = from-cfg
`,
		"hosts": `[g]
h:22 ansible_user=from-host ansible_host="{{ inventory_hostname }}.example.com" ansible_ssh_pass=1e5
[g:vars]
ansible_ssh_user=from-older-name
ansible_sudo=true
ansible_ssh_private_key_file=~/key
ansible_ssh_extra_args='-o ProxyCommand="ssh -W %h:%p gate"'`,
	})
	t.Setenv("ANSIBLE_TIMEOUT", "7")
	t.Setenv("ANSIBLE_SSH_COMMON_ARGS", "-o From=environment")
	config, err := inventory.LoadConfig()
	check(t, err)
	h := mustLoad(t, inventory.Options{Config: config}).Hosts()[0]
	equal(t, inventory.Connection{
		Name: "h", Address: "h.example.com", Port: 22, User: "from-older-name", Password: "1e5", PrivateKeyFile: "home/key",
		SSHArgs: []string{"-o", "ControlPath=%(directory)s/#x", "-C", "-o", "From=flag", "-o", "ProxyCommand=ssh -W %h:%p gate"},
		Timeout: 7 * time.Second, Become: true, BecomeMethod: "sudo", BecomeUser: "from-cfg", BecomePassword: "from-flag",
	}, connection(t, h, inventory.ConnectionFlags{User: "from-flag", SSHCommonArgs: "-o From=flag", BecomePassword: "from-flag"}))
}

func TestConfigSearch(t *testing.T) {
	enterConfig(t, files{
		"ansible.cfg": "[defaults]\ninventory=here", "home/.ansible.cfg": "[defaults]\ninventory=a, /b", "named/ansible.cfg": "[defaults]\ninventory=c",
	})
	wantSources := func(want ...string) {
		t.Helper()
		config, err := inventory.LoadConfig()
		check(t, err)
		equal(t, want, config.Inventory)
	}
	wantSources("here")
	check(t, os.Chmod(".", 0o777))
	wantSources("home/a", "/b")
	t.Setenv("ANSIBLE_CONFIG", "named")
	wantSources("named/c")
}

func TestConfigErrors(t *testing.T) {
	for text, want := range map[string]string{
		"[defaults]\n\nhunter2\n":         "ansible.cfg:3: the line is neither",
		"[defaults]\ntimeout = soon":      `ansible.cfg: [defaults] timeout: "soon" is not a number`,
		"[defaults]\nhost_key_checking=?": `host_key_checking: "?" is neither true nor false`,
	} {
		enterConfig(t, files{"ansible.cfg": text})
		_, err := inventory.LoadConfig()
		wantError(t, err, want)
	}
}

func TestBastion(t *testing.T) {
	const bastion = "[bastion]\ngate ansible_host=2001:db8::1 ansible_port=2222 ansible_user=jump\n"
	for hosts, want := range map[string][]string{
		"[kube_node]\nh": {"-o", "ProxyJump=jump@[2001:db8::1]:2222"},
		"[kube_node]\nh ansible_ssh_common_args=-oProxyJump=own": {"-oProxyJump=own"},
		"[kube_node]\nh ansible_connection=local":                nil,
		"[OSEv3]\nh": nil,
	} {
		inv := fromText(t, bastion+hosts)
		equal(t, nil, connection(t, inv.Hosts()[0], inventory.ConnectionFlags{}).SSHArgs)
		equal(t, want, connection(t, inv.Hosts()[1], inventory.ConnectionFlags{}).SSHArgs)
	}
}

func TestConnectionErrors(t *testing.T) {
	for assignment, want := range map[string]string{
		"ansible_port=70000":                `hosts:1: variable "ansible_port": the value is not a number`,
		"ansible_host={{nope}}":             `hosts:1: variable "ansible_host": "nope" is undefined`,
		"ansible_connection=winrm":          "only ssh and local connections",
		`ansible_ssh_args="-o 'x=hunter2"`:  `variable "ansible_ssh_args": a ' quote is never closed`,
		"ansible_host_key_checking=perhaps": "neither true nor false",
	} {
		_, err := fromText(t, "h "+assignment).Hosts()[0].Connection(inventory.ConnectionFlags{})
		wantError(t, err, want)
	}
}
