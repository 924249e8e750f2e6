// Package tree presents a real directory as a host's root file system. Paths
// and symbolic links are resolved as under chroot, so none leads out of it.
package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Login is the one user besides root.
const Login = "cloud-user"

const maxLinks = 40

// Permissions that an operation needs on a file.
const (
	Read    fs.FileMode = 4
	Write   fs.FileMode = 2
	Execute fs.FileMode = 1
)

type disk struct {
	dir string
	// mu makes resolving and using a path one step, so that no link changes in between.
	mu     sync.Mutex
	closed bool
}

// FS is a host's files as one process sees them.
type FS struct {
	*disk
	Root  bool
	Dir   string
	Umask fs.FileMode
}

// New returns root's view of dir.
func New(dir string) FS {
	return FS{disk: &disk{dir: dir}, Root: true, Dir: "/", Umask: 0o022}
}

// Close makes all later operations fail, those of detached commands included.
func (f FS) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
}

// OwnedByLogin reports whether a resolved path belongs to Login. The real files
// all have one owner, so ownership goes by place.
func OwnedByLogin(name string) bool {
	for _, dir := range []string{"/home/" + Login + "/", "/tmp/", "/var/tmp/"} {
		if strings.HasPrefix(name+"/", dir) {
			return true
		}
	}
	return false
}

// Resolve returns the absolute name without links. Its last part need not exist.
func (f FS) Resolve(name string) (resolved string, err error) {
	err = f.with(name, true, 0, func(real string) error {
		resolved = path.Join("/", strings.TrimPrefix(real, f.dir))
		return nil
	})
	return resolved, err
}

// Real returns where a file is, or would be, on this machine.
func (f FS) Real(name string) string {
	if resolved, err := f.Resolve(name); err == nil {
		name = resolved
	}
	return f.real(path.Join("/", name))
}

func (f FS) real(resolved string) string { return filepath.Join(f.dir, resolved) }

// with calls use on the real path of name. Its errors name the host's path only.
func (f FS) with(name string, follow bool, need fs.FileMode, use func(real string) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	real, err := f.locate(name, follow, need)
	if err == nil {
		err = use(real)
	}
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return &fs.PathError{Op: "open", Path: name, Err: err}
}

func (f FS) locate(name string, follow bool, need fs.FileMode) (string, error) {
	if f.closed {
		return "", syscall.EIO
	}
	resolved, err := f.walk(name, follow)
	if err != nil {
		return "", err
	}
	if !f.allowed(resolved, need) {
		return "", syscall.EACCES
	}
	return f.real(resolved), nil
}

func (f FS) walk(name string, follow bool) (string, error) {
	if name == "" {
		return "", syscall.ENOENT
	}
	if !path.IsAbs(name) {
		name = f.Dir + "/" + name
	}
	at, rest := "/", strings.Split(strings.TrimRight(name, "/"), "/")
	for links := 0; len(rest) > 0; {
		if !f.allowed(at, Execute) {
			return "", syscall.EACCES
		}
		next := path.Join(at, rest[0])
		rest = rest[1:]
		last := len(rest) == 0
		if next == "/" || last && !follow {
			at = next
			continue
		}
		target, err := os.Readlink(f.real(next))
		switch {
		case errors.Is(err, syscall.EINVAL), last && errors.Is(err, fs.ErrNotExist):
			at = next
			continue
		case err != nil:
			return "", err
		}
		if links++; links > maxLinks {
			return "", syscall.ELOOP
		}
		if path.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(strings.TrimRight(target, "/"), "/"), rest...)
	}
	return at, nil
}

func (f FS) allowed(resolved string, need fs.FileMode) bool {
	if f.Root || need == 0 || OwnedByLogin(resolved) {
		return true
	}
	if need&Write != 0 {
		return false
	}
	info, err := os.Lstat(f.real(resolved))
	return err != nil || info.Mode()&need == need
}
