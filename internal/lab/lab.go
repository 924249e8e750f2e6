// Package lab runs a real three-node kubeadm cluster in qemu guests or system containers, inside a network namespace
// with no route out. It builds their disk from Debian and conda-forge packages, and hands out a fresh Ready cluster
// for each use. Running it takes Linux and root; see docs/lab.md.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Lab is a running cluster.
type Lab struct {
	Shape
	dir   string // holds the cache, the lock and the files of the running guests
	log   io.Writer
	began time.Time
	lock  *os.File
}

// Up builds whatever the cache lacks and starts a fresh Ready cluster of that shape. The lab is the caller's until
// Down or the end of the process; meanwhile any other Up waits. Progress goes to log.
func Up(ctx context.Context, log io.Writer, shape Shape) (*Lab, error) {
	if err := shape.checkHost(); err != nil {
		return nil, err
	}
	l, err := own(ctx, log)
	if err != nil {
		return nil, err
	}
	l.Shape = shape
	if err := l.up(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%w\nthe guests' console logs, if any, are in %s", err, l.runDir()), l.Down())
	}
	return l, nil
}

func (l *Lab) up(ctx context.Context) error {
	if err := l.stop(); err != nil {
		return err
	}
	disk, err := cached(l.dir, "disk", diskSources, "", func(dir string) error { return l.buildDisk(ctx, dir) })
	if err != nil {
		return err
	}
	if !l.emulated {
		return l.upInContainers(ctx, disk)
	}
	// A saved machine is only sure to load in the qemu that saved it.
	qemuVersion, err := output(command(ctx, qemu, "--version"))
	if err != nil {
		return err
	}
	// The saved cluster overlays one particular build of the disk, and every build has new keys.
	diskIdentity, err := os.ReadFile(filepath.Join(disk, rootKey+".pub"))
	if err != nil {
		return err
	}
	saved, err := cached(l.dir, "cluster", clusterSources, qemuVersion+string(diskIdentity),
		func(dir string) error { return l.buildCluster(ctx, disk, dir) })
	if err != nil {
		return err
	}
	return l.reset(ctx, disk, saved)
}

// Attach returns the lab that is up already, without taking it from its owner.
func Attach() (*Lab, error) {
	l, err := newLab(io.Discard)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(l.namespaceFile()); err != nil {
		return nil, fmt.Errorf("the lab is not up: %w", err)
	}
	return l, nil
}

// Down stops a lab that a finished process left up. It waits for as long as a process owns the lab.
func Down(ctx context.Context, log io.Writer) error {
	l, err := own(ctx, log)
	if err != nil {
		return err
	}
	return l.Down()
}

// Down stops the guests, deletes the namespace and gives up the lab. The cache stays.
func (l *Lab) Down() error {
	if l.lock == nil {
		return nil // given up already, and perhaps someone else's by now
	}
	err := errors.Join(l.stop(), l.lock.Close())
	l.lock = nil
	return err
}

func newLab(log io.Writer) (*Lab, error) {
	dir, err := directory()
	if err != nil {
		return nil, err
	}
	return &Lab{dir: dir, log: log, began: time.Now()}, nil
}

// stop takes no context because it must also work after an interrupt.
func (l *Lab) stop() error {
	ctx := context.Background()
	return errors.Join(eachNode(ctx, everyNode, l.stopGuest), l.stopContainers(ctx), l.deleteNetwork(ctx))
}

func (l *Lab) runDir() string             { return filepath.Join(l.dir, "run") }
func (l *Lab) runFile(name string) string { return filepath.Join(l.runDir(), name) }

func (l *Lab) report(message string) {
	fmt.Fprintf(l.log, "lab %4.0fs  %s\n", time.Since(l.began).Seconds(), message)
}
