package practice

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"nodelift/internal/practice/tree"
)

const (
	marker  = ".nodelift-practice"
	keyFile = "id_ed25519"
)

// claim locks dir and clears it of an earlier cluster. Files that are not the cluster's stay.
func claim(dir string) (io.Closer, error) {
	// These would not survive the quoting of an inventory and of OpenSSH.
	if strings.ContainsAny(dir, "\"'\\\n\r%$") {
		return nil, fmt.Errorf("%q: the practice cluster's directory cannot have quotes, \\, %%, $ or line breaks in its path", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(filepath.Join(dir, marker)); err != nil && len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty and holds no practice cluster: name a new or empty directory", dir)
	}
	lock, err := os.OpenFile(filepath.Join(dir, marker), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, errors.Join(fmt.Errorf("a practice cluster is already running in %s", dir), lock.Close())
	}
	for _, name := range []string{"fs", "hosts", "ssh_config", "kubeconfig", "known_hosts", keyFile} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	return lock, nil
}

func (c *Cluster) write(name, content string) error {
	return os.WriteFile(c.file(name), []byte(content), 0o600)
}

func (c *Cluster) writeKey() (ssh.PublicKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "nodelift practice cluster")
	if err != nil {
		return nil, err
	}
	if err := c.write(keyFile, string(pem.EncodeToMemory(block))); err != nil {
		return nil, err
	}
	return ssh.NewPublicKey(public)
}

func (c *Cluster) writeAccessFiles() error {
	var known, config strings.Builder
	for _, h := range c.hosts {
		fmt.Fprintln(&known, knownhosts.Line([]string{fmt.Sprint("127.0.0.1:", h.server.Port)}, h.server.HostKey))
		short, _, _ := strings.Cut(h.name, ".")
		fmt.Fprintf(&config, "Host %s %s\n  HostName 127.0.0.1\n  Port %d\n", h.name, short, h.server.Port)
	}
	fmt.Fprintf(&config, "\nHost *\n  User %s\n  IdentityFile \"%s\"\n  IdentitiesOnly yes\n  UserKnownHostsFile \"%s\"\n  StrictHostKeyChecking yes\n",
		tree.Login, c.file(keyFile), c.file("known_hosts"))
	authority := c.fleet.Authority
	return errors.Join(
		c.write("known_hosts", known.String()),
		c.write("ssh_config", config.String()),
		c.write("kubeconfig", authority.Kubeconfig("https://"+c.apiAddress, authority.Credentials(c.site.admin()))),
		c.write("hosts", c.inventoryText()),
	)
}
