package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/practice/shell"
)

// BaseRepo is the repository of the operating system.
const BaseRepo = "rhel-7-server-rpms"

// Package is an RPM or a deb.
type Package struct {
	Name, Version, Release string
	// Repo is a repository's id or, where that has one, its URL without a final slash.
	Repo string
	// Requires names packages, which must have this one's version unless they come from BaseRepo.
	Requires  []string
	Obsoletes []string
	Files     map[string]string
	// Config are files that the host's own version of is kept.
	Config map[string]string
	// PostInstall is a command that runs at the end of the transaction.
	PostInstall []string

	installed int64
}

const arch = "x86_64"

func (k Package) String() string { return k.Name + "-" + k.edition() + "." + arch }

func (k Package) edition() string { return k.Version + "-" + k.Release }

// matches reports whether a name or glob, as rpm and yum take them, means this package.
func (k Package) matches(spec string) bool {
	forms := []string{k.Name, k.Name + "." + arch, k.Name + "-" + k.Version, k.Name + "-" + k.edition(), k.String()}
	return slices.ContainsFunc(forms, func(form string) bool {
		matched, _ := path.Match(spec, form) // a malformed glob matches nothing
		return matched
	})
}

func (k Package) matchesAny(specs []string) bool { return slices.ContainsFunc(specs, k.matches) }

func compareEditions(a, b Package) int { return shell.CompareVersions(a.edition(), b.edition()) }

type packageSet map[string]Package

func (s packageSet) sorted() []Package {
	return slices.SortedFunc(maps.Values(s), func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
}

func (m *Machine) installed() packageSet {
	set := packageSet{}
	for line := range strings.Lines(m.Files.Text(m.OS.database)) {
		fields := strings.Fields(line)
		if len(fields) != 4 {
			continue
		}
		k := Package{Name: fields[0], Version: fields[1], Release: fields[2]}
		if i := slices.IndexFunc(m.Catalog, func(c Package) bool { return c.Name == k.Name && c.edition() == k.edition() }); i >= 0 {
			k = m.Catalog[i]
		}
		k.installed, _ = strconv.ParseInt(fields[3], 10, 64) // a user's malformed time reads as 1970
		set[k.Name] = k
	}
	return set
}

// Installed returns the version of a package, or "".
func (m *Machine) Installed(name string) string { return m.installed()[name].Version }

// Preinstall installs packages as if that had been done before the machine booted.
func (m *Machine) Preinstall(packages []Package) error {
	return m.commit(nil, packages, m.Booted())
}

func (m *Machine) commit(removed, added []Package, at time.Time) (err error) {
	set := m.installed()
	for _, k := range slices.Concat(removed, added) {
		for file := range set[k.Name].Files {
			_ = m.Files.Remove(file, false) // rpm only warns of a missing file
		}
		delete(set, k.Name)
	}
	for _, k := range added {
		for file, content := range k.Files {
			err = errors.Join(err, m.Files.Put(file, content, 0o755))
		}
		for file, content := range k.Config {
			if !m.Files.Exists(file) {
				err = errors.Join(err, m.Files.Put(file, content, 0o644))
			}
		}
		k.installed = at.Unix()
		set[k.Name] = k
	}
	var database strings.Builder
	for _, k := range set.sorted() {
		fmt.Fprintln(&database, k.Name, k.Version, k.Release, k.installed)
	}
	err = errors.Join(err, m.Files.Put(m.OS.database, database.String(), 0o644))
	for _, k := range added {
		if k.PostInstall != nil {
			err = errors.Join(err, m.Run(k.PostInstall...))
		}
	}
	return err
}
