package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// namespace follows from the directory, so labs in different directories can run side by side.
func (l *Lab) namespace() string {
	return fmt.Sprintf("nodelift-lab-%.4x", sha256.Sum256([]byte(l.dir)))
}

func (l *Lab) namespaceFile() string { return "/run/netns/" + l.namespace() }

// createNetwork makes a namespace with nothing in it but a bridge and a tap for each emulated guest.
func (l *Lab) createNetwork(ctx context.Context) error {
	if err := run(command(ctx, "ip", "netns", "add", l.namespace())); err != nil {
		return err
	}
	batch := []string{
		"link set lo up",
		// The saved guests remember the bridge's MAC address.
		"link add br0 address 52:54:00:77:00:01 up type bridge",
		"address add " + subnet + "1/24 dev br0",
	}
	if l.emulated {
		for _, n := range l.nodes {
			batch = append(batch, "tuntap add "+n.tap()+" mode tap", "link set "+n.tap()+" master br0 up")
		}
	}
	cmd := command(ctx, "ip", "-netns", l.namespace(), "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(batch, "\n") + "\n")
	return run(cmd)
}

func (l *Lab) deleteNetwork(ctx context.Context) error {
	if _, err := os.Stat(l.namespaceFile()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return run(command(ctx, "ip", "netns", "delete", l.namespace()))
}
