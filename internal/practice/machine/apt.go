package machine

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodelift/internal/practice/shell"
)

const (
	aptSources  = "/etc/apt/sources.list"
	aptArchives = "/var/cache/apt/archives/"
	aptFailure  = 100
)

// apt is one run of it, with the places that its configuration names.
type apt struct {
	*Machine
	*shell.Process
	sourceList, sourceParts, lists string
}

var aptSetting = regexp.MustCompile(`([\w:-]+)\s+"([^"]*)"\s*;`)

func (m *Machine) newApt(p *shell.Process, o shell.Options) (apt, error) {
	settings := map[string]string{"dir::etc::sourcelist": aptSources, "dir::etc::sourceparts": aptSources + ".d", "dir::state::lists": "/var/lib/apt/lists"}
	for _, file := range o.All("c") {
		text, err := p.FS.ReadFile(file)
		if err != nil {
			return apt{}, p.Failf(aptFailure, "E: Opening configuration file %s - ifstream::ifstream", file)
		}
		for _, match := range aptSetting.FindAllStringSubmatch(string(text), -1) {
			settings[strings.ToLower(match[1])] = match[2]
		}
	}
	for _, option := range o.All("o") {
		name, value, _ := strings.Cut(option, "=")
		settings[strings.ToLower(name)] = value
	}
	if len(o.All("q")) > 1 {
		p.Stdout = io.Discard
	}
	return apt{m, p, settings["dir::etc::sourcelist"], settings["dir::etc::sourceparts"], settings["dir::state::lists"]}, nil
}

var (
	oneLineSource = regexp.MustCompile(`(?m)^\s*deb\s+(?:\[[^\]]*\]\s*)?(\S+)`)
	deb822Source  = regexp.MustCompile(`(?mi)^URIs:\s*(\S+)`)
	userInURL     = regexp.MustCompile(`://[^/]*@`)
)

// repoAt is the Repo of the packages at a URL.
func repoAt(url string) string {
	return strings.TrimRight(strings.NewReplacer("%3a", ":", "%3A", ":").Replace(userInURL.ReplaceAllString(url, "://")), "/")
}

// repos returns the URLs of the sources.
func (a apt) repos() (urls []string) {
	for _, file := range slices.Concat([]string{a.sourceList}, a.filesIn(a.sourceParts, ".list"), a.filesIn(a.sourceParts, ".sources")) {
		source := oneLineSource
		if path.Ext(file) == ".sources" {
			source = deb822Source
		}
		for _, match := range source.FindAllStringSubmatch(a.Files.Text(file), -1) {
			urls = append(urls, repoAt(match[1]))
		}
	}
	return urls
}

func (a apt) listOf(repo string) string {
	_, place, _ := strings.Cut(repo, "://")
	return path.Join(a.lists, strings.ReplaceAll(place, "/", "_")+"_Packages")
}

// listed returns what is in the sources whose lists have been fetched, newest first.
func (a apt) listed() []Package {
	repos := slices.DeleteFunc(a.repos(), func(repo string) bool { return !a.Files.Exists(a.listOf(repo)) })
	listed := slices.DeleteFunc(slices.Clone(a.Catalog), func(k Package) bool { return !slices.Contains(repos, k.Repo) })
	slices.SortStableFunc(listed, func(a, b Package) int { return compareEditions(b, a) })
	return listed
}

func (m *Machine) aptCache(p *shell.Process, o shell.Options) error {
	if o.Operands[0] != "madison" {
		return shell.Refusef("anything but madison")
	}
	a, err := m.newApt(p, o)
	if err != nil {
		return err
	}
	listed := a.listed()
	for _, name := range o.Operands[1:] {
		for _, k := range listed {
			if k.Name == name {
				p.Linef("%10s | %10s | %s  Packages", k.Name, k.edition(), k.Repo)
			}
		}
	}
	return nil
}

func (m *Machine) aptGet(p *shell.Process, o shell.Options) error {
	a, err := m.newApt(p, o)
	switch verb := o.Operands[0]; {
	case err != nil:
		return err
	case verb == "update" && len(o.Operands) == 1:
		return a.update()
	case verb != "install":
		return shell.Refusef("anything but update and install")
	case !p.FS.Root:
		return p.Failf(aptFailure, "E: Could not open lock file /var/lib/dpkg/lock-frontend - open (13: Permission denied)")
	}
	m.packageLock.Lock()
	defer m.packageLock.Unlock()
	return a.install(o)
}

func (a apt) update() (status error) {
	if a.FS.MkdirAll(a.lists) != nil || a.FS.WriteFile(a.lists+"/lock", "", 0o640) != nil {
		return a.Failf(aptFailure, "E: Could not open lock file %s/lock - open (13: Permission denied)", a.lists)
	}
	var fetched []string
	for i, repo := range a.repos() {
		if !slices.ContainsFunc(a.Catalog, func(k Package) bool { return k.Repo == repo }) {
			status = a.Failf(aptFailure, "E: The repository '%s  Release' does not have a Release file.", repo)
			continue
		}
		a.Linef("Get:%d %s  InRelease", i+1, repo)
		fetched = append(fetched, a.listOf(repo))
		if err := a.FS.WriteFile(a.listOf(repo), "", 0o644); err != nil {
			return err
		}
	}
	for _, list := range a.filesIn(a.lists, "_Packages") {
		if !slices.Contains(fetched, list) {
			status = errors.Join(status, a.FS.Remove(list, false))
		}
	}
	return status
}

func (a apt) install(o shell.Options) error {
	wanted, err := a.choose(o.Operands[1:])
	if err != nil || len(wanted) == 0 {
		return err
	}
	installed, holds := a.installed(), a.holds()
	for _, k := range wanted {
		switch have, present := installed[k.Name]; {
		case present && compareEditions(k, have) < 0 && !o.Has("allow-downgrades") && o.Has("y"):
			return a.Failf(aptFailure, "E: Packages were downgraded and -y was used without --allow-downgrades.")
		case slices.Contains(holds, k.Name) && !o.Has("allow-change-held-packages") && o.Has("y"):
			return a.Failf(aptFailure, "E: Held packages were changed and -y was used without --allow-change-held-packages.")
		case !o.Has("y"):
			return shell.Refusef("an install that might ask a question")
		}
	}
	a.World.Changef(a.Machine.Name, "%s", a.CommandLine())
	if err := a.download(a.Process, wanted, func(k Package) string { return fmt.Sprintf("%s%s_%s_amd64.deb", aptArchives, k.Name, k.edition()) }); err != nil {
		return err
	}
	if o.Has("d") {
		a.Linef("Download complete and in download only mode")
		return nil
	}
	if err := a.unpack(a.Process, nil, wanted); err != nil {
		return err
	}
	for _, k := range wanted {
		a.Linef("Setting up %s (%s) ...", k.Name, k.edition())
		err = errors.Join(err, a.Hold(k.Name, false)) // dpkg selects what it installs
	}
	return err
}

// choose returns the packages that NAME and NAME=VERSION call for, less those that are installed.
func (a apt) choose(specs []string) (wanted []Package, err error) {
	installed := a.installed()
	known := append(a.listed(), installed.sorted()...)
	for _, spec := range specs {
		name, version, pinned := strings.Cut(spec, "=")
		i := slices.IndexFunc(known, func(k Package) bool {
			matched, _ := path.Match(version, k.edition()) // a malformed glob matches nothing
			return k.Name == name && (matched || !pinned)
		})
		switch {
		case i < 0 && slices.ContainsFunc(known, func(k Package) bool { return k.Name == name }):
			return nil, a.Failf(aptFailure, "E: Version '%s' for '%s' was not found", version, name)
		case i < 0:
			return nil, a.Failf(aptFailure, "E: Unable to locate package %s", name)
		case installed[name].edition() == known[i].edition():
			a.Linef("%s is already the newest version (%s).", name, known[i].edition())
		default:
			wanted = append(wanted, known[i])
		}
	}
	return wanted, nil
}
