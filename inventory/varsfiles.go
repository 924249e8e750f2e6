package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// varsExtensions are in the order that Ansible tries them.
var varsExtensions = []string{"", ".yml", ".yaml", ".json"}

// loadVarsDir reads the group_vars and host_vars that lie in dir.
func (l *loader) loadVarsDir(dir string) error {
	groupVars, err := listVarsDir(filepath.Join(dir, "group_vars"))
	if err != nil {
		return err
	}
	for _, g := range l.groups {
		var vars variables
		if path := l.findVars(groupVars, g.name); path != "" && (g.name == allGroup || len(g.members()) > 0) {
			vars = variables{}
			if err := l.loadVarsPath(path, vars); err != nil {
				return err
			}
		}
		g.fileVars = append(g.fileVars, vars)
	}
	hostVars, err := listVarsDir(filepath.Join(dir, "host_vars"))
	if err != nil || len(hostVars) == 0 {
		return err
	}
	for _, h := range l.hosts {
		if path := l.findVars(hostVars, h.Name); path != "" {
			if err := l.loadVarsPath(path, h.vars); err != nil {
				return err
			}
		}
	}
	return nil
}

// listVarsDir maps a directory's entries to their paths. Listing once spares
// four lookups a host, and a name such as "../x" can reach nothing outside.
func listVarsDir(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, pathError(err)
	}
	paths := make(map[string]string, len(entries))
	for _, entry := range entries {
		paths[entry.Name()] = filepath.Join(dir, entry.Name())
	}
	return paths, nil
}

func (l *loader) findVars(paths map[string]string, name string) (first string) {
	for _, extension := range varsExtensions {
		switch path := paths[name+extension]; {
		case path == "":
		case first == "":
			first = path
		default:
			l.warnf("%s: not read, because %s exists", path, first)
		}
	}
	return first
}

func (l *loader) loadVarsPath(path string, into variables) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return l.loadVarsFile(path, into)
	}
	skip := func(name string, isDir bool) bool {
		extension := filepath.Ext(name)
		return isDir && extension != "" || !slices.Contains(varsExtensions, extension)
	}
	return walk(path, skip, func(path string) error { return l.loadVarsFile(path, into) })
}

func (l *loader) loadVarsFile(path string, into variables) error {
	text, err := l.readDecrypted(path)
	if err != nil {
		return err
	}
	return l.parseVars(path, text, into)
}

func (l *loader) parseVars(file, text string, into variables) error {
	document, err := parseDocument(file, text)
	if err != nil {
		return err
	}
	vars, err := l.yamlVariables(file, document)
	l.assign(into, vars...)
	return err
}

// warnOfPlaybookVars points out variables that a playbook in the working directory would see and we do not.
func (l *loader) warnOfPlaybookVars() {
	for _, name := range []string{"group_vars", "host_vars"} {
		here, err := os.Stat(name)
		isRead := func(dir string) bool {
			there, err := os.Stat(filepath.Join(dir, name))
			return err == nil && os.SameFile(here, there)
		}
		if err == nil && !slices.ContainsFunc(l.varsDirs, isRead) {
			l.warnf("./%s is not read: only the %[1]s beside an inventory is", name)
		}
	}
}
