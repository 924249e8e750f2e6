package machine

import (
	"fmt"
	"slices"
	"time"

	"nodelift/internal/practice/shell"
)

const (
	downloadTime    = 600 * time.Millisecond
	transactionTime = 400 * time.Millisecond
)

// download puts packages into the cache, which takes time unless they are all there.
func (m *Machine) download(p *shell.Process, packages []Package, cached func(Package) string) error {
	if !slices.ContainsFunc(packages, func(k Package) bool { return !m.Files.Exists(cached(k)) }) {
		return nil
	}
	err := m.World.Pause(p.Context, downloadTime)
	for i := 0; err == nil && i < len(packages); i++ {
		err = m.Files.Put(cached(packages[i]), "", 0o644)
	}
	return err
}

func (m *Machine) unpack(p *shell.Process, removed, added []Package) error {
	if err := m.World.Pause(p.Context, transactionTime); err != nil {
		return err
	}
	defer m.reloadUnits() // as the packages' scripts do
	return m.commit(removed, added, time.Now())
}

// transaction works out what a yum command installs and removes.
type transaction struct {
	installed      packageSet
	available      []Package // oldest first
	added, removed packageSet
}

// install succeeds if any one of the packages is found, as yum does.
func (t transaction) install(p *shell.Process, specs []string) error {
	found := false
	for _, spec := range specs {
		matching := packageSet{}
		for _, k := range slices.Concat(t.installed.sorted(), t.available) {
			if best, seen := matching[k.Name]; k.matches(spec) && (!seen || compareEditions(k, best) > 0) {
				matching[k.Name] = k
			}
		}
		if len(matching) == 0 {
			p.Linef("No package %s available.", spec)
		}
		for _, k := range matching.sorted() {
			found = true
			if have, ok := t.installed[k.Name]; ok && compareEditions(k, have) <= 0 {
				p.Linef("Package %s already installed and latest version", have)
			} else {
				t.added[k.Name] = k
			}
		}
	}
	if !found {
		return p.Failf(1, "Error: Nothing to do")
	}
	for queue := t.added.sorted(); len(queue) > 0; queue = queue[1:] {
		more, err := t.resolve(p, queue[0])
		if err != nil {
			return err
		}
		queue = append(queue, more...)
	}
	return nil
}

// resolve adds and returns what must change along with k.
func (t transaction) resolve(p *shell.Process, k Package) (more []Package, err error) {
	needed := slices.Clone(k.Requires)
	for _, name := range k.Obsoletes {
		if old, ok := t.installed[name]; ok {
			t.removed[name] = old
		}
	}
	for _, dependent := range t.installed.sorted() {
		if slices.Contains(dependent.Requires, k.Name) && k.Repo != BaseRepo && t.find(dependent.Name, k) >= 0 {
			needed = append(needed, dependent.Name)
		}
	}
	for _, name := range needed {
		have, present := t.installed[name]
		if _, coming := t.added[name]; coming || present && (have.Version == k.Version || have.Repo == BaseRepo) {
			continue
		}
		i := t.find(name, k)
		if i < 0 {
			return nil, p.Failf(1, "Error: Package: %s (%s)\n           Requires: %s = %s", k, k.Repo, name, k.edition())
		}
		t.added[name] = t.available[i]
		more = append(more, t.available[i])
	}
	return more, nil
}

// find returns the package of that name that goes with another.
func (t transaction) find(name string, with Package) int {
	return slices.IndexFunc(t.available, func(k Package) bool { return k.Name == name && (k.Version == with.Version || k.Repo == BaseRepo) })
}

// update is install, for those of the packages that are installed.
func (t transaction) update(p *shell.Process, specs []string) error {
	if len(specs) == 0 {
		return shell.Refusef("updating everything")
	}
	t.available = slices.DeleteFunc(t.available, func(k Package) bool { return k.matchesAny(specs) && t.installed[k.Name].Name == "" })
	if !slices.ContainsFunc(t.available, func(k Package) bool { return k.matchesAny(specs) }) {
		p.Linef("No packages marked for update")
		return nil
	}
	return t.install(p, specs)
}

// remove takes along whatever requires the named packages.
func (t transaction) remove(p *shell.Process, specs []string) {
	for _, spec := range specs {
		if !slices.ContainsFunc(t.installed.sorted(), func(k Package) bool { return k.matches(spec) }) {
			fmt.Fprintln(p.Stderr, "No Match for argument:", spec)
		}
	}
	for grew := true; grew; {
		grew = false
		for name, k := range t.installed {
			_, going := t.removed[name]
			orphaned := slices.ContainsFunc(k.Requires, func(need string) bool { return t.removed[need].Name != "" })
			if !going && (orphaned || k.matchesAny(specs)) {
				t.removed[name], grew = k, true
			}
		}
	}
}
