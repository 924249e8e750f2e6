package practice

import (
	"fmt"
	"strings"

	"nodelift/internal/practice/tree"
)

func (h *host) inventoryLine() string {
	return fmt.Sprintf("%s ansible_host=127.0.0.1 ansible_port=%d", h.name, h.server.Port)
}

func (c *Cluster) accessVariables() []string {
	return []string{
		"ansible_user=" + tree.Login,
		"ansible_become=true",
		"ansible_ssh_private_key_file='" + c.file(keyFile) + "'",
		"ansible_ssh_common_args='-o UserKnownHostsFile=" + sshOptionValue(c.file("known_hosts")) + "'",
		"nodelift_settle=200ms",
	}
}

func (c *Cluster) inventoryText() string {
	return fmt.Sprintf("# The practice cluster %q. Its hosts answer only while it is being served.\n\n%s", c.scenario.Name, c.site.inventory())
}

// sshOptionValue quotes a path with blanks three times over: the inventory's
// value is a Python string, which is split into words, and ssh splits its option again.
func sshOptionValue(path string) string {
	if !strings.ContainsAny(path, " \t#") {
		return path
	}
	return `"\\"` + path + `\\""`
}
