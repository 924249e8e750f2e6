package shell

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"nodelift/internal/practice/tree"
)

var chmod = WithOptions("reference=", 1, func(p *Process, o Options) error {
	mode, names := o.Operands[0], o.Operands[1:]
	if o.Has("reference") {
		info, err := p.FS.Stat(o.Get("reference", ""), true)
		if err != nil {
			return err
		}
		mode, names = fmt.Sprintf("%o", info.Mode().Perm()), o.Operands
	}
	return p.each(names, func(name string) error { return p.changeMode(name, mode) })
})

func (p *Process) changeMode(name, mode string) error {
	info, err := p.FS.Stat(name, true)
	if err != nil {
		return err
	}
	if mode == "+x" || mode == "a+x" {
		return p.FS.Chmod(name, info.Mode()|0o111)
	}
	bits, err := strconv.ParseUint(mode, 8, 9)
	if err != nil {
		return Refusef("mode %q", mode)
	}
	return p.FS.Chmod(name, fs.FileMode(bits))
}

// chown accepts only what leaves root's files with root, as the tree keeps no owners.
var chown = WithOptions("reference=", 1, func(p *Process, o Options) error {
	names := o.Operands
	if !o.Has("reference") {
		if !slices.Contains([]string{"0", "0:0", "root", "root:root"}, names[0]) {
			return Refusef("an owner other than root")
		}
		names = names[1:]
	}
	return p.each(append(names, o.All("reference")...), func(name string) error { return p.FS.Access(name, tree.Write) })
})

var ls = WithOptions("1 A d v", 0, func(p *Process, o Options) error {
	names := o.Operands
	if len(names) == 0 {
		names = []string{"."}
	}
	return p.each(names, func(name string) error {
		if _, err := p.FS.Stat(name, false); err != nil {
			return p.Failf(2, "ls: cannot access %s", describe(err))
		}
		if o.Has("d") || !p.FS.IsDir(name) {
			p.Linef("%s", name)
			return nil
		}
		if len(names) > 1 {
			p.Linef("%s:", name)
		}
		entries, err := p.FS.ReadDir(name)
		if o.Has("v") {
			slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return CompareVersions(a.Name(), b.Name()) })
		}
		for _, entry := range entries {
			if o.Has("A") || !strings.HasPrefix(entry.Name(), ".") {
				p.Linef("%s", entry.Name())
			}
		}
		return err
	})
})

var readlink = WithOptions("f|canonicalize", 1, func(p *Process, o Options) error {
	read := p.FS.Readlink
	if o.Has("f") {
		read = p.FS.Resolve
	}
	return p.each(o.Operands, func(name string) error {
		target, err := read(name)
		if err != nil {
			return Exit(1)
		}
		p.Linef("%s", target)
		return nil
	})
})

var stat = WithOptions("c|format= L|dereference f|file-system", 1, func(p *Process, o Options) error {
	if !o.Has("c") {
		return Refusef("no format")
	}
	return p.each(o.Operands, func(name string) error {
		info, err := p.FS.Stat(name, o.Has("L"))
		if err != nil {
			return err
		}
		if o.Has("f") {
			return p.fileSystemType(name, o.Get("c", ""))
		}
		resolved, _ := p.FS.Resolve(name) // a dangling link counts as root's
		owner, id := identity(!tree.OwnedByLogin(resolved))
		line, err := FillIn(o.Get("c", ""), directive, map[string]any{
			"n": name, "s": info.Size(), "Y": info.ModTime().Unix(), "a": fmt.Sprintf("%o", info.Mode().Perm()),
			"U": owner, "G": owner, "u": id, "g": id, "F": fileType(info),
		})
		if err == nil {
			p.Linef("%s", line)
		}
		return err
	})
})

// fileSystemType knows the cgroup hierarchy alone, which is unified where it lists its controllers at the top.
func (p *Process) fileSystemType(name, format string) error {
	switch {
	case name != "/sys/fs/cgroup" || format != "%T":
		return Refusef("anything but the type of the cgroup file system")
	case p.FS.Exists(name + "/cgroup.controllers"):
		p.Linef("cgroup2fs")
	default:
		p.Linef("tmpfs")
	}
	return nil
}

func fileType(info fs.FileInfo) string {
	switch {
	case info.IsDir():
		return "directory"
	case info.Mode()&fs.ModeSymlink != 0:
		return "symbolic link"
	case info.Size() == 0:
		return "regular empty file"
	}
	return "regular file"
}

func identity(root bool) (name string, id int) {
	if root {
		return "root", 0
	}
	return tree.Login, 1000
}
