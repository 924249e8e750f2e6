package inventory

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"nodelift/inventory/internal/home"
)

// Config holds the settings of ansible.cfg and the ANSIBLE_* environment that
// bear on inventories and connections. The zero Config is Ansible's defaults.
type Config struct {
	File string // the ansible.cfg that was read, if any

	Inventory          []string
	VaultPasswordFiles []string
	MergeHashes        bool             // hash_behaviour = merge
	IgnoreExtensions   []string         // in inventory directories; nil means Ansible's list
	IgnorePatterns     []*regexp.Regexp // in inventory directories

	RemoteUser        string
	RemotePort        int
	PrivateKeyFile    string
	SSHArgs           string
	SSHCommonArgs     string
	SSHExtraArgs      string
	NoHostKeyChecking bool
	Timeout           time.Duration

	Become       bool
	BecomeMethod string
	BecomeUser   string
	BecomeExe    string
	BecomeFlags  string
}

var ignoredExtensions = []string{".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}

// ignores reports whether an entry of an inventory directory is no inventory.
func (c *Config) ignores(name string, _ bool) bool {
	extensions := c.IgnoreExtensions
	if extensions == nil {
		extensions = ignoredExtensions
	}
	return name == "group_vars" || name == "host_vars" || name == "vars_plugins" ||
		slices.ContainsFunc(extensions, func(extension string) bool { return strings.HasSuffix(name, extension) }) ||
		slices.ContainsFunc(c.IgnorePatterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// LoadConfig reads the ansible.cfg that Ansible would read here, if there is
// one, and applies the ANSIBLE_* environment on top of it.
func LoadConfig() (*Config, error) {
	s, err := readConfigFile(findConfig())
	if err != nil {
		return nil, err
	}
	const defaults, ssh, become = "defaults", "ssh_connection", "privilege_escalation"
	checking := cmp.Or(s.env("SSH_HOST_KEY_CHECKING"), s.env("HOST_KEY_CHECKING"), s.key(ssh, "host_key_checking"), s.key(defaults, "host_key_checking"))
	timeout := cmp.Or(s.env("SSH_TIMEOUT"), s.env("TIMEOUT"), s.key(ssh, "timeout"), s.key(defaults, "timeout"))
	c := &Config{
		File:               s.path,
		Inventory:          s.get("INVENTORY", defaults, "inventory").paths(),
		VaultPasswordFiles: vaultIdentities(s.get("VAULT_IDENTITY_LIST", defaults, "vault_identity_list")),
		MergeHashes:        s.get("HASH_BEHAVIOUR", defaults, "hash_behaviour").text == "merge",
		IgnoreExtensions:   splitList(cmp.Or(s.get("INVENTORY_IGNORE", "inventory", "ignore_extensions"), s.key(defaults, "inventory_ignore_extensions")).text),

		RemoteUser:        s.get("REMOTE_USER", defaults, "remote_user").text,
		RemotePort:        s.number(s.get("REMOTE_PORT", defaults, "remote_port")),
		PrivateKeyFile:    s.get("PRIVATE_KEY_FILE", defaults, "private_key_file").path(),
		SSHArgs:           s.get("SSH_ARGS", ssh, "ssh_args").text,
		SSHCommonArgs:     s.get("SSH_COMMON_ARGS", ssh, "ssh_common_args").text,
		SSHExtraArgs:      s.get("SSH_EXTRA_ARGS", ssh, "ssh_extra_args").text,
		NoHostKeyChecking: !s.truth(checking, true),
		Timeout:           time.Duration(s.number(timeout)) * time.Second,

		Become:       s.truth(cmp.Or(s.get("BECOME", become, "become"), s.key(defaults, "sudo")), false),
		BecomeMethod: s.get("BECOME_METHOD", become, "become_method").text,
		BecomeUser:   s.get("BECOME_USER", become, "become_user").text,
		BecomeExe:    s.get("BECOME_EXE", become, "become_exe").text,
		BecomeFlags:  s.get("BECOME_FLAGS", become, "become_flags").text,
	}
	if file := s.get("VAULT_PASSWORD_FILE", defaults, "vault_password_file").path(); file != "" {
		c.VaultPasswordFiles = append(c.VaultPasswordFiles, file)
	}
	patterns := cmp.Or(s.get("INVENTORY_IGNORE_REGEX", "inventory", "ignore_patterns"), s.key(defaults, "inventory_ignore_patterns"))
	for _, text := range splitList(patterns.text) {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", patterns.where, err)
		}
		c.IgnorePatterns = append(c.IgnorePatterns, pattern)
	}
	if s.err != nil {
		return nil, s.err
	}
	return c, nil
}

// vaultIdentities leaves out those that prompt: the inventory never reads a terminal.
func vaultIdentities(list setting) []string {
	return slices.DeleteFunc(splitList(list.text), func(identity string) bool {
		return identity == "prompt" || strings.HasSuffix(identity, "@prompt")
	})
}

func findConfig() string {
	var candidates []string
	if named := home.Expand(os.Getenv("ANSIBLE_CONFIG")); named != "" {
		candidates = append(candidates, filepath.Join(named, "ansible.cfg"), named)
	}
	// Anyone could plant a ProxyCommand in a world-writable directory.
	if here, err := os.Stat("."); err == nil && here.Mode()&0o002 == 0 {
		candidates = append(candidates, "ansible.cfg")
	}
	for _, path := range append(candidates, home.Expand("~/.ansible.cfg"), "/etc/ansible/ansible.cfg") {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// splitList splits at commas, dropping blanks.
func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = unquote(strings.TrimSpace(item)); item != "" {
			items = append(items, item)
		}
	}
	return items
}
