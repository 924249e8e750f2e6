package shell

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"
)

// eachSource applies do to the sources of cp, mv or ln, each with its destination.
func (p *Process) eachSource(o Options, do func(from, to string) error) error {
	sources, target := o.Operands[:len(o.Operands)-1], o.Operands[len(o.Operands)-1]
	into := p.FS.IsDir(target) && !o.Has("T")
	if !into && (len(sources) > 1 || strings.HasSuffix(target, "/") && !p.FS.IsDir(sources[0])) {
		return fmt.Errorf("target '%s' is not a directory", target)
	}
	return p.each(sources, func(from string) error {
		if into {
			return do(from, path.Join(target, path.Base(from)))
		}
		return do(from, target)
	})
}

var cp = WithOptions("a|archive p f|force n|no-clobber r|recursive R T preserve=", 2, func(p *Process, o Options) error {
	c := copier{
		Process:   p,
		recursive: o.Has("a") || o.Has("r") || o.Has("R"),
		preserve:  o.Has("a") || o.Has("p") || o.Has("preserve"),
		keep:      o.Has("n"),
	}
	return p.eachSource(o, c.copy)
})

type copier struct {
	*Process
	recursive, preserve, keep bool
}

func (c copier) copy(from, to string) error {
	info, err := c.FS.Stat(from, !c.recursive)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		err = c.copyDir(from, to)
	case c.keep && c.FS.Exists(to):
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := c.FS.Readlink(from)
		if err != nil {
			return err
		}
		return c.replaceLink(target, to)
	default:
		var data []byte
		if data, err = c.FS.ReadFile(from); err == nil {
			err = c.FS.WriteFile(to, string(data), info.Mode().Perm())
		}
	}
	if err != nil || !c.preserve {
		return err
	}
	return errors.Join(c.FS.Chmod(to, info.Mode()), c.FS.Touch(to, info.ModTime()))
}

func (c copier) copyDir(from, to string) error {
	if !c.recursive {
		return fmt.Errorf("omitting directory '%s'", from)
	}
	if strings.HasPrefix(c.FS.Real(to)+"/", c.FS.Real(from)+"/") {
		return fmt.Errorf("cannot copy a directory, '%s', into itself, '%s'", from, to)
	}
	entries, err := c.FS.ReadDir(from)
	if err == nil && !c.FS.IsDir(to) {
		err = c.FS.Mkdir(to)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = c.copy(from+"/"+entries[i].Name(), to+"/"+entries[i].Name())
	}
	return err
}

var mv = WithOptions("f|force n|no-clobber T", 2, func(p *Process, o Options) error {
	return p.eachSource(o, func(from, to string) error {
		if o.Has("n") && p.FS.Exists(to) {
			return nil
		}
		return p.FS.Rename(from, to)
	})
})

var ln = WithOptions("s f n T", 2, func(p *Process, o Options) error {
	if !o.Has("s") {
		return Refusef("hard links")
	}
	if _, err := p.FS.Readlink(o.Operands[len(o.Operands)-1]); err == nil && o.Has("n") {
		o.given["T"] = o.given["n"]
	}
	if o.Has("f") {
		return p.eachSource(o, p.replaceLink)
	}
	return p.eachSource(o, p.FS.Symlink)
})

func (p *Process) replaceLink(target, name string) error {
	if err := p.FS.Remove(name, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.FS.Symlink(target, name)
}

var rm = WithOptions("f|force r|recursive R", 0, func(p *Process, o Options) error {
	recursive := o.Has("r") || o.Has("R")
	return p.each(o.Operands, func(name string) error {
		info, err := p.FS.Stat(name, false)
		switch {
		case errors.Is(err, fs.ErrNotExist) && o.Has("f"):
			return nil
		case err == nil && info.IsDir() && !recursive:
			return &fs.PathError{Path: name, Err: syscall.EISDIR}
		}
		return p.FS.Remove(name, recursive)
	})
})

var rmdir = WithOptions("", 1, func(p *Process, o Options) error {
	return p.each(o.Operands, func(name string) error {
		if info, err := p.FS.Stat(name, false); err == nil && !info.IsDir() {
			return &fs.PathError{Path: name, Err: syscall.ENOTDIR}
		}
		return p.FS.Remove(name, false)
	})
})

var mkdir = WithOptions("p|parents m|mode=", 1, func(p *Process, o Options) error {
	return p.each(o.Operands, func(name string) error {
		create := p.FS.Mkdir
		if o.Has("p") {
			if p.FS.IsDir(name) {
				return nil
			}
			create = p.FS.MkdirAll
		}
		if err := create(name); err != nil || !o.Has("m") {
			return err
		}
		return p.changeMode(name, o.Get("m", ""))
	})
})

var touch = WithOptions("", 1, func(p *Process, o Options) error {
	return p.each(o.Operands, func(name string) error {
		if p.FS.Exists(name) {
			return p.FS.Touch(name, time.Now())
		}
		return p.FS.WriteFile(name, "", 0o666)
	})
})

var mktemp = WithOptions("d|directory", 0, func(p *Process, o Options) error {
	template := append(o.Operands, "/tmp/tmp.XXXXXXXXXX")[0]
	stem := strings.TrimRight(template, "X")
	random := rand.Text()
	if len(template)-len(stem) < 3 {
		return fmt.Errorf("too few X's in template '%s'", template)
	}
	name := stem + random[:min(len(random), len(template)-len(stem))]
	p.FS.Umask = 0o077
	var err error
	if o.Has("d") {
		err = p.FS.Mkdir(name)
	} else {
		err = p.FS.WriteFile(name, "", 0o600)
	}
	if err == nil {
		p.Linef("%s", name)
	}
	return err
})

// syncFiles takes no operands, as in coreutils before 8.24.
func syncFiles(p *Process) error {
	if len(p.Args) > 0 {
		fmt.Fprintln(p.Stderr, "sync: ignoring all arguments")
	}
	return nil
}

func pathPart(part func(string) string) Program {
	return WithOptions("", 1, func(p *Process, o Options) error {
		if len(o.Operands) > 1 {
			return Refusef("more than one operand")
		}
		p.Linef("%s", part(path.Clean(o.Operands[0])))
		return nil
	})
}
