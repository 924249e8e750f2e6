package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// The directory's name goes unquoted into qemu's options and the inventory, and starts the paths of Unix sockets.
var plainPath = regexp.MustCompile(`^[\w/.+-]{1,90}$`)

func directory() (string, error) {
	dir := os.Getenv("NODELIFT_LAB_DIR")
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("set NODELIFT_LAB_DIR: %w", err)
		}
		dir = filepath.Join(cache, "nodelift-lab")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if !plainPath.MatchString(dir) {
		return "", fmt.Errorf("cannot keep the lab in %q: set NODELIFT_LAB_DIR to a path of at most 90 letters, digits and /._+-", dir)
	}
	return dir, nil
}

// own waits for the directory's lock. Child processes do not inherit it, so it ends with this process at the latest.
func own(ctx context.Context, log io.Writer) (*Lab, error) {
	l, err := newLab(log)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return nil, err
	}
	l.lock, err = os.OpenFile(filepath.Join(l.dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	tryLock := func(context.Context) error { return syscall.Flock(int(l.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
	if err = tryLock(ctx); errors.Is(err, syscall.EWOULDBLOCK) {
		l.report("waiting for the process that holds " + l.lock.Name())
		err = waitFor(ctx, time.Hour, "the lab to be free", tryLock)
	}
	if err != nil {
		l.lock.Close()
		return nil, err
	}
	return l, nil
}

// prepareRun makes the network and a fresh directory for the files of running nodes.
func (l *Lab) prepareRun(ctx context.Context, diskDir string) error {
	if err := os.RemoveAll(l.runDir()); err != nil {
		return err
	}
	if err := os.Mkdir(l.runDir(), 0o700); err != nil {
		return err
	}
	for _, name := range []string{rootKey, opsKey, "kubectl"} {
		if err := os.Symlink(filepath.Join(diskDir, name), l.runFile(name)); err != nil {
			return err
		}
	}
	if !l.emulated {
		if err := os.CopyFS(l.runDir(), containerScripts); err != nil {
			return err
		}
	}
	return l.createNetwork(ctx)
}
