package lab

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed container
var containerScripts embed.FS

const cgroupRoot = "/sys/fs/cgroup"

// upInContainers forms a new cluster each time, which at native speed is not worth saving.
func (l *Lab) upInContainers(ctx context.Context, diskDir string) error {
	if err := l.form(ctx, diskDir, l.bootContainer); err != nil {
		return err
	}
	l.report("the cluster is Ready")
	return l.writeInventory()
}

func (l *Lab) bootContainer(ctx context.Context, n node, diskDir string) error {
	console, err := os.Create(l.runFile(n.Name + ".console"))
	if err != nil {
		return err
	}
	defer console.Close()
	// Not l.Command, whose fresh /sys has no cgroups. The container may outlive this process.
	cmd := command(context.WithoutCancel(ctx), "setsid", "nsenter", "--net="+l.namespaceFile(), "unshare", "--mount",
		"sh", "-eu", "container/start.sh", n.Name, n.Address(), l.cgroup(n), filepath.Join(diskDir, "base.raw"))
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.runDir(), console, console
	if err := cmd.Start(); err != nil {
		return err
	}
	running, ended := context.WithCancelCause(ctx)
	go func() { ended(errors.Join(errors.New("the container ended"), cmd.Wait())) }()
	if err := l.waitBooted(running, n); err != nil {
		// It may not be in its cgroups yet, where stopContainers would find it.
		_ = cmd.Process.Kill()
		return errors.Join(context.Cause(running), err)
	}
	return nil
}

func (l *Lab) cgroup(n node) string { return l.namespace() + "-" + n.Name }

// stopContainers kills all that is in the containers' cgroups, and removes those.
func (l *Lab) stopContainers(ctx context.Context) error {
	return waitFor(ctx, time.Minute, "the containers to end", func(context.Context) error {
		var problems []error
		for _, dir := range slices.Backward(l.containerCgroups()) {
			members, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
			for member := range strings.FieldsSeq(string(members)) {
				// A process of another PID namespace is listed as 0.
				if pid, _ := strconv.Atoi(member); pid > 0 {
					_ = syscall.Kill(pid, syscall.SIGKILL) // one that lives on keeps its cgroup busy
				}
			}
			if err := syscall.Rmdir(dir); err != nil {
				problems = append(problems, fmt.Errorf("removing %s: %w", dir, err))
			}
		}
		return errors.Join(problems[:min(len(problems), 1)]...)
	})
}

// containerCgroups lists parents before their children. It looks everywhere, since the process that started the
// containers may have been in another cgroup than this one.
func (l *Lab) containerCgroups() (dirs []string) {
	// Cgroups come and go during the walk, so errors mean nothing.
	_ = filepath.WalkDir(cgroupRoot, func(path string, entry fs.DirEntry, err error) error {
		ours := func(n node) bool { return strings.Contains(path+"/", "/"+l.cgroup(n)+"/") }
		if err == nil && entry.IsDir() && slices.ContainsFunc(everyNode, ours) {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs
}
