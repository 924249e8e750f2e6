package lab

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// diskSources is all that decides what is on the guests' disk, and so keys it in the cache.
//
//go:embed disk disk.go images.go nodes.go
var diskSources embed.FS

// The private SSH keys of the guests' two users, kept beside the disk.
const (
	rootKey = "root.key"
	opsKey  = "ops.key"
)

// workshop is the scratch directory in which the disk's parts come together.
type workshop string

// buildDisk fills dir with the disk that all guests start from, its kernel, the SSH keys and a kubectl for the host.
func (l *Lab) buildDisk(ctx context.Context, dir string) error {
	w := workshop(filepath.Join(dir, "work"))
	if err := w.unpack(ctx); err != nil {
		return err
	}
	for _, key := range []string{rootKey, opsKey} {
		if err := run(command(ctx, "ssh-keygen", "-t", "ed25519", "-N", "", "-C", "lab", "-f", filepath.Join(dir, key))); err != nil {
			return err
		}
	}

	l.report("fetching Debian and Kubernetes")
	fetches, fetchCtx := errgroup.WithContext(ctx)
	fetches.Go(func() error { return w.script(fetchCtx, "bootstrap.sh") })
	fetches.Go(func() error { return w.packageKubernetes(fetchCtx) })
	if err := fetches.Wait(); err != nil {
		return err
	}

	l.report("making the container images")
	if err := w.writeImages(); err != nil {
		return err
	}
	l.report("assembling the disk")
	if err := w.script(ctx, "assemble.sh", FromVersion); err != nil {
		return err
	}
	return os.RemoveAll(string(w))
}

func (w workshop) path(name string) string { return filepath.Join(string(w), name) }

// unpack lays out the scripts and the guests' files, with modes that do not depend on the caller's umask.
func (w workshop) unpack(ctx context.Context) error {
	if err := os.CopyFS(string(w), diskSources); err != nil {
		return err
	}
	if err := w.writeAddresses(); err != nil {
		return err
	}
	return run(command(ctx, "chmod", "--recursive", "u=rwX,go=rX", string(w)))
}

// script runs in namespaces of its own, so that no mount or process outlives it, however it ends.
func (w workshop) script(ctx context.Context, name string, args ...string) error {
	unshare := []string{"--mount-proc", "--pid", "--kill-child", "sh", "-euc", `umask 022; . "$0"`, "disk/" + name}
	cmd := command(ctx, "unshare", append(unshare, args...)...)
	cmd.Dir = string(w)
	return run(cmd)
}

func (w workshop) packageKubernetes(ctx context.Context) error {
	for _, version := range versions {
		// The programs need no library but glibc, hence --no-deps.
		err := run(command(ctx, "micromamba", "create", "--yes", "--quiet", "--no-deps",
			"--prefix", w.path("kubernetes/"+version), "--override-channels", "--channel", "conda-forge",
			"kubernetes-server="+version, "kubernetes-node="+version, "kubernetes-client="+version))
		if err != nil {
			return err
		}
	}
	return w.script(ctx, "repository.sh", versions...)
}

// writeAddresses lets each guest pick its static address by its MAC address. There is no gateway and no DNS.
func (w workshop) writeAddresses() error {
	const networks = "disk/guest/etc/systemd/network/"
	if err := os.Mkdir(w.path(networks), 0o755); err != nil {
		return err
	}
	hosts := []byte("127.0.0.1 localhost\n")
	for _, n := range everyNode {
		hosts = fmt.Appendln(hosts, n.Address(), n.Name)
		network := fmt.Appendf(nil, "[Match]\nMACAddress=%s\n\n[Network]\nAddress=%s/24\nLinkLocalAddressing=no\n", n.mac(), n.Address())
		if err := os.WriteFile(w.path(networks+"10-"+n.Name+".network"), network, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(w.path("disk/guest/etc/hosts"), hosts, 0o644)
}
