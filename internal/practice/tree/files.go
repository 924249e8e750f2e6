package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

// OpenFile is os.OpenFile under the view's umask.
func (f FS) OpenFile(name string, flag int, perm fs.FileMode) (file *os.File, err error) {
	need := Read
	if flag&(os.O_WRONLY|os.O_RDWR) != 0 {
		need = Write
	}
	err = f.with(name, true, need, func(real string) error {
		file, err = f.open(real, flag, perm)
		return err
	})
	return file, err
}

// open keeps this process's own umask and user from counting.
func (f FS) open(real string, flag int, perm fs.FileMode) (*os.File, error) {
	if flag&os.O_CREATE != 0 {
		if file, err := os.OpenFile(real, flag|os.O_EXCL, 0o600); err == nil {
			return file, file.Chmod(perm &^ f.Umask)
		}
	}
	file, err := os.OpenFile(real, flag, 0o600)
	if !f.Root || !errors.Is(err, fs.ErrPermission) {
		return file, err
	}
	// A host's root may open any file, although this process is only its owner.
	info, statErr := os.Lstat(real)
	if statErr != nil || os.Chmod(real, 0o600) != nil {
		return nil, err
	}
	file, err = os.OpenFile(real, flag, 0o600)
	return file, errors.Join(err, os.Chmod(real, info.Mode()))
}

// ReadFile is os.ReadFile.
func (f FS) ReadFile(name string) (data []byte, err error) {
	err = f.with(name, true, Read, func(real string) error {
		file, err := f.open(real, os.O_RDONLY, 0)
		if err != nil {
			return err
		}
		data, err = io.ReadAll(file)
		return errors.Join(err, file.Close())
	})
	return data, err
}

// Text returns a file's content, or nothing if it cannot be read.
func (f FS) Text(name string) string {
	data, _ := f.ReadFile(name)
	return string(data)
}

// WriteFile is os.WriteFile. Readers in this process never see half of it.
func (f FS) WriteFile(name, content string, perm fs.FileMode) error {
	return f.with(name, true, Write, func(real string) error {
		file, err := f.open(real, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
		if err != nil {
			return err
		}
		_, err = io.WriteString(file, content)
		return errors.Join(err, file.Close())
	})
}

// Put is WriteFile that makes missing directories.
func (f FS) Put(name, content string, perm fs.FileMode) error {
	if err := f.MkdirAll(path.Dir(name)); err != nil {
		return err
	}
	return f.WriteFile(name, content, perm)
}

// Stat is os.Stat, or os.Lstat without follow.
func (f FS) Stat(name string, follow bool) (info fs.FileInfo, err error) {
	err = f.with(name, follow, 0, func(real string) error {
		info, err = os.Lstat(real)
		return err
	})
	return info, err
}

// Exists reports whether name leads to a file or directory.
func (f FS) Exists(name string) bool {
	_, err := f.Stat(name, true)
	return err == nil
}

// IsDir reports whether name leads to a directory.
func (f FS) IsDir(name string) bool {
	info, err := f.Stat(name, true)
	return err == nil && info.IsDir()
}

// Access is access(2).
func (f FS) Access(name string, need fs.FileMode) error {
	return f.with(name, true, need, func(real string) error {
		info, err := os.Lstat(real)
		if err == nil && need&Execute != 0 && info.Mode()&0o111 == 0 {
			return syscall.EACCES
		}
		return err
	})
}

// ReadDir is os.ReadDir.
func (f FS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = f.with(name, true, Read, func(real string) error {
		entries, err = os.ReadDir(real)
		return err
	})
	return entries, err
}

// Mkdir makes one directory under the view's umask.
func (f FS) Mkdir(name string) error {
	return f.with(name, false, Write, func(real string) error {
		if err := os.Mkdir(real, 0o700); err != nil {
			return err
		}
		return os.Chmod(real, 0o777&^f.Umask|0o700)
	})
}

// MkdirAll makes a directory and its missing parents.
func (f FS) MkdirAll(name string) error {
	err := f.Mkdir(name)
	if parent := path.Dir(path.Clean(name)); errors.Is(err, fs.ErrNotExist) && parent != path.Clean(name) {
		if err = f.MkdirAll(parent); err == nil {
			err = f.Mkdir(name)
		}
	}
	if err != nil && f.IsDir(name) {
		return nil
	}
	return err
}

// Remove is os.Remove, or os.RemoveAll with recursive.
func (f FS) Remove(name string, recursive bool) error {
	return f.with(name, false, Write, func(real string) error {
		if real == f.real("/") {
			return syscall.EBUSY
		}
		err := os.Remove(real)
		if recursive && errors.Is(err, syscall.ENOTEMPTY) {
			return os.RemoveAll(real)
		}
		return err
	})
}

// Rename is rename(2).
func (f FS) Rename(from, to string) error {
	return f.with(from, false, Write, func(real string) error {
		target, err := f.locate(to, false, Write)
		if err != nil {
			return err
		}
		return syscall.Rename(real, target)
	})
}

// Symlink is os.Symlink.
func (f FS) Symlink(target, name string) error {
	return f.with(name, false, Write, func(real string) error { return os.Symlink(target, real) })
}

// Readlink is os.Readlink.
func (f FS) Readlink(name string) (target string, err error) {
	err = f.with(name, false, 0, func(real string) error {
		target, err = os.Readlink(real)
		return err
	})
	return target, err
}

// Chmod sets permission bits. It never sets set-user-ID and its kin on a real file,
// and a directory stays open to its owner, so that the tree can always be removed.
func (f FS) Chmod(name string, mode fs.FileMode) error {
	if f.IsDir(name) {
		mode |= 0o700
	}
	return f.with(name, true, Write, func(real string) error { return os.Chmod(real, mode.Perm()) })
}

// Touch sets a file's modification time.
func (f FS) Touch(name string, at time.Time) error {
	return f.with(name, true, Write, func(real string) error { return os.Chtimes(real, at, at) })
}
