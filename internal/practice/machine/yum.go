package machine

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"nodelift/internal/practice/shell"
)

const (
	yumConf  = "/etc/yum.conf"
	yumRepos = "/etc/yum.repos.d/"
	yumCache = "/var/cache/yum/"
)

// EnableRepos adds repositories to those that are enabled.
func (m *Machine) EnableRepos(names ...string) error {
	const file = yumRepos + "redhat.repo"
	text, enabled := m.Files.Text(file), m.enabledRepos()
	for _, name := range names {
		if !slices.Contains(enabled, name) {
			text, enabled = text+fmt.Sprintf("[%s]\nname = %[1]s\nenabled = 1\n\n", name), append(enabled, name)
		}
	}
	return m.Files.Put(file, text, 0o644)
}

// Offered returns the newest version in the repositories that matches spec, excluded or not, or "".
func (m *Machine) Offered(spec string) (version string) {
	for _, k := range m.visible(nil) {
		if k.matches(spec) {
			version = k.Version
		}
	}
	return version
}

// repo is a section of a .repo file.
type repo struct {
	id       string
	settings map[string][]string
}

// source is the Repo of its packages.
func (r repo) source() string { return repoAt(last(r.settings["baseurl"], r.id)) }

// repos returns those in a directory that are enabled.
func (m *Machine) repos(dir string) (enabled []repo) {
	for _, file := range m.filesIn(dir, ".repo") {
		for _, section := range strings.Split("\n"+m.Files.Text(file), "\n[")[1:] {
			id, body, _ := strings.Cut(section, "]")
			if r := (repo{id, Settings(body)}); last(r.settings["enabled"], "1") != "0" {
				enabled = append(enabled, r)
			}
		}
	}
	return enabled
}

func (m *Machine) enabledRepos() (ids []string) {
	for _, r := range m.repos(yumRepos) {
		ids = append(ids, r.id)
	}
	return ids
}

func excludesOf(settings map[string][]string) []string {
	return strings.Fields(strings.ReplaceAll(last(settings["exclude"], ""), ",", " "))
}

// Excludes returns the patterns of packages that yum is told not to see.
func (m *Machine) Excludes() []string { return excludesOf(Settings(m.Files.Text(yumConf))) }

// SetExcludes replaces those patterns.
func (m *Machine) SetExcludes(patterns []string) error {
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(m.Files.Text(yumConf)), "\n"), func(line string) bool {
		return Settings(line)["exclude"] != nil
	})
	return m.Files.WriteFile(yumConf, strings.Join(lines, "\n")+"\nexclude= "+strings.Join(patterns, " ")+"\n", 0o644)
}

// available returns what yum can see, oldest first.
func (m *Machine) available(o shell.Options) []Package {
	if lifted := o.Get("disableexcludes", ""); lifted == "all" || lifted == "main" {
		return m.visible(nil)
	}
	return m.visible(m.Excludes())
}

func (m *Machine) visible(excludes []string) []Package {
	repos := m.enabledRepos()
	visible := slices.DeleteFunc(slices.Clone(m.Catalog), func(k Package) bool {
		return !slices.Contains(repos, k.Repo) || k.matchesAny(excludes)
	})
	slices.SortStableFunc(visible, compareEditions)
	return visible
}

func (m *Machine) yum(p *shell.Process, o shell.Options) error {
	if m.Files.Exists("/run/ostree-booted") {
		return p.Failf(127, "sh: yum: command not found")
	}
	m.packageLock.Lock()
	defer m.packageLock.Unlock()
	verb, specs := o.Operands[0], o.Operands[1:]
	if slices.ContainsFunc(o.All("setopt"), func(option string) bool { return verb != "list" || !strings.HasPrefix(option, "cachedir=/") }) {
		return shell.Refusef("any --setopt but the cachedir of a list")
	}
	if verb == "list" {
		return m.yumList(p, o, specs, m.available(o))
	}
	if !slices.Contains([]string{"install", "update", "remove", "erase", "makecache"}, verb) && !slices.Equal(o.Operands, []string{"clean", "expire-cache"}) {
		return shell.Refusef("unknown command")
	}
	if !p.FS.Root {
		return p.Failf(1, "You need to be root to perform this command.")
	}
	if o.Has("q") {
		p.Stdout = io.Discard
	}
	t := transaction{installed: m.installed(), available: m.available(o), added: packageSet{}, removed: packageSet{}}
	switch verb {
	case "clean":
		p.Linef("0 metadata files removed")
		return nil
	case "makecache":
		p.Linef("Metadata Cache Created")
		return nil
	case "install":
		if err := t.install(p, specs); err != nil {
			return err
		}
	case "update":
		if err := t.update(p, specs); err != nil {
			return err
		}
	default:
		t.remove(p, specs)
	}
	return m.runTransaction(p, o, t)
}

func (m *Machine) runTransaction(p *shell.Process, o shell.Options, t transaction) error {
	if len(t.added)+len(t.removed) == 0 {
		p.Linef("Nothing to do")
		return nil
	}
	if !o.Has("y") && !o.Has("downloadonly") {
		return p.Failf(1, "Is this ok [y/d/N]: Exiting on user command")
	}
	added := t.added.sorted()
	m.World.Changef(m.Name, "%s", p.CommandLine())
	if err := m.download(p, added, func(k Package) string { return yumCache + k.String() + ".rpm" }); err != nil {
		return err
	}
	if o.Has("downloadonly") {
		p.Linef(`exiting because "Download Only" specified`)
		return nil
	}
	if err := m.unpack(p, t.removed.sorted(), added); err != nil {
		return err
	}
	for _, k := range t.removed.sorted() {
		p.Linef("  Erasing    : %s", k)
	}
	for _, k := range added {
		p.Linef("  Installing : %s", k)
	}
	p.Linef("Complete!")
	return nil
}

func (m *Machine) yumList(p *shell.Process, o shell.Options, specs []string, available []Package) error {
	scope := ""
	if len(specs) > 0 && (specs[0] == "available" || specs[0] == "installed") {
		scope, specs = specs[0], specs[1:]
	}
	installed := m.installed()
	if !o.Has("showduplicates") {
		newest := packageSet{}
		for _, k := range available {
			if have, ok := installed[k.Name]; !ok || compareEditions(k, have) > 0 {
				newest[k.Name] = k
			}
		}
		available = newest.sorted()
	}
	slices.SortStableFunc(available, func(a, b Package) int { return strings.Compare(a.Name, b.Name) })
	found := scope != "available" && listPackages(p, "Installed", "@", installed.sorted(), specs)
	if scope != "installed" && listPackages(p, "Available", "", available, specs) || found {
		return nil
	}
	return p.Failf(1, "Error: No matching Packages to list")
}

// listPackages wraps long rows, as yum does at 80 columns when it has no terminal.
func listPackages(p *shell.Process, title, mark string, packages []Package, specs []string) (found bool) {
	const nameWidth = 32
	for _, k := range packages {
		if len(specs) > 0 && !k.matchesAny(specs) {
			continue
		}
		if !found {
			p.Linef("%s Packages", title)
		}
		found = true
		name := k.Name + "." + arch
		if len(name) > nameWidth {
			p.Linef("%s", name)
			name = ""
		}
		p.Linef("%-*s %s %s%s", nameWidth, name, k.edition(), mark, path.Base(k.Repo))
	}
	return found
}
