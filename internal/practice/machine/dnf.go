package machine

import (
	"io"
	"slices"
	"strings"

	"nodelift/internal/practice/shell"
)

const dnfConf = "/etc/dnf/dnf.conf"

// dnfView returns what dnf can see, oldest first, and what its excludes hide.
func (m *Machine) dnfView(p *shell.Process, o shell.Options) (visible, hidden []Package, err error) {
	dir, lifted := yumRepos, o.All("disableexcludes")
	for _, option := range o.All("setopt") {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "reposdir":
			dir = value
		case "disable_excludes":
			lifted = append(lifted, value)
		case "cachedir", "logdir", "persistdir", "keepcache", "skip_if_unavailable", "*.skip_if_unavailable":
		default:
			return nil, nil, shell.Refusef("the option %s", name)
		}
	}
	excludes := func(id string, settings map[string][]string) []string {
		if slices.Contains(lifted, "all") || slices.Contains(lifted, id) {
			return nil
		}
		return excludesOf(settings)
	}
	everywhere := excludes("main", Settings(m.Files.Text(dnfConf)))
	for _, repo := range m.repos(dir) {
		packages := slices.DeleteFunc(slices.Clone(m.Catalog), func(k Package) bool { return k.Repo != repo.source() })
		if len(packages) == 0 {
			return nil, nil, p.Failf(1, "Error: Failed to download metadata for repo '%s': Cannot download repomd.xml: Status code: 404", repo.id)
		}
		for _, k := range packages {
			if k.Repo = repo.id; k.matchesAny(everywhere) || k.matchesAny(excludes(repo.id, repo.settings)) {
				hidden = append(hidden, k)
			} else {
				visible = append(visible, k)
			}
		}
	}
	slices.SortStableFunc(visible, compareEditions)
	return visible, hidden, nil
}

// dnf has no metadata of its own here: it always sees the repositories as they are.
func (m *Machine) dnf(p *shell.Process, o shell.Options) error {
	m.packageLock.Lock()
	defer m.packageLock.Unlock()
	verb, specs := o.Operands[0], o.Operands[1:]
	if verb == "versionlock" {
		return p.Failf(1, "No such command: versionlock. Please use /usr/bin/dnf --help")
	}
	visible, hidden, err := m.dnfView(p, o)
	switch {
	case err != nil:
		return err
	case verb == "list":
		return m.yumList(p, o, specs, visible)
	case verb == "makecache" || verb == "clean":
		return nil
	case verb != "install" && verb != "downgrade" && verb != "upgrade" || len(specs) == 0:
		return shell.Refusef("anything but list, makecache, clean, and changing packages that are named")
	case !p.FS.Root:
		return p.Failf(1, "Error: This command has to be run with superuser privileges (under the root user on most systems).")
	}
	if o.Has("q") {
		p.Stdout = io.Discard
	}
	t := transaction{installed: m.installed(), added: packageSet{}}
	for _, spec := range specs {
		if err := t.choose(p, verb, spec, visible, hidden); err != nil {
			return err
		}
	}
	return m.runTransaction(p, o, t)
}

// choose differs from yum's install: one package that is missing fails it all, and an older version replaces a newer one.
func (t transaction) choose(p *shell.Process, verb, spec string, visible, hidden []Package) error {
	matches := func(k Package) bool { return k.matches(spec) }
	var best Package
	for _, k := range slices.Concat(t.installed.sorted(), visible) {
		if matches(k) && (best.Name == "" || compareEditions(k, best) > 0) {
			best = k
		}
	}
	have, present := t.installed[best.Name]
	switch order := compareEditions(best, have); {
	case best.Name == "" && slices.ContainsFunc(hidden, matches):
		return p.Failf(1, "All matches were filtered out by exclude filtering for argument: %s\nError: Unable to find a match: %[1]s", spec)
	case best.Name == "":
		return p.Failf(1, "No match for argument: %s\nError: Unable to find a match: %[1]s", spec)
	case !present && verb != "install":
		return p.Failf(1, "Package %s available, but not installed.\nError: No packages marked for %s.", best.Name, verb)
	case present && (order == 0 || order < 0 && verb == "upgrade" || order > 0 && verb == "downgrade"):
		p.Linef("Package %s is already installed.", have)
	default:
		t.added[best.Name] = best
	}
	return nil
}
