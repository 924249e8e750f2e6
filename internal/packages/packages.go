// Package packages writes the commands for apt, dnf and yum, and reads what they print.
package packages

import (
	"cmp"
	"strings"

	"nodelift/internal/version"
)

// Package is a name with the package manager's own version string.
type Package struct{ Name, Version string }

func (p Package) String() string { return p.Name + " " + p.Version }

// Manager is one package manager. Its methods build scripts and parse output; none runs anything.
type Manager interface {
	// Installed prints what ParseInstalled reads.
	Installed(names []string) string
	// Offered prints what ParseOffered reads, whatever is held or excluded. It asks the repositories afresh,
	// those of the release included, and leaves the host's sources and caches as they are.
	Offered(names []string, release version.Version) string
	ParseOffered(output string) Offers
	// Locks prints the holds or excluders that are in force, one a line.
	Locks() string
	// LockHolder prints the id and name of the process that has the package manager's lock, if one has.
	LockHolder() string
	// Download fetches packages into the cache and changes nothing else.
	Download(wanted []Package) string
	// Install installs past the locks and leaves exactly those in force, on failure too.
	Install(wanted []Package, locks []string) string
}

// PerMinor is a Manager whose Kubernetes repository is switched from one minor's to the next's.
type PerMinor interface {
	Manager
	Name() string
	// Listed prints what ParseOffered reads, from the host's own lists.
	Listed(names []string) string
	// Refresh updates those lists.
	Refresh() string
}

// ParseInstalled returns the version of each package that is wholly installed.
func ParseInstalled(output string) map[string]string {
	installed := map[string]string{}
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[2] == "installed" {
			installed[fields[0]] = fields[1]
		}
	}
	return installed
}

// Offers holds, by package name, the versions that a host can get.
type Offers map[string][]string

// Pick returns the newest build of the package that the target covers.
func (o Offers) Pick(name string, target version.Version) (Package, bool) {
	best := ""
	for _, offered := range o[name] {
		if target.Covers(version.Of(offered)) && !isPreRelease(offered) && (best == "" || newer(offered, best)) {
			best = offered
		}
	}
	return Package{Name: name, Version: best}, best != ""
}

func isPreRelease(packageVersion string) bool {
	return strings.Contains(packageVersion, "~") || strings.Contains(packageVersion, "alpha") || strings.Contains(packageVersion, "beta")
}

// newer orders two builds by version, and then by release.
func newer(a, b string) bool {
	return cmp.Or(version.Of(a).Compare(version.Of(b)), version.CompareBuilds(a, b)) > 0
}

// Names returns the packages' names.
func Names(list []Package) []string {
	names := make([]string, len(list))
	for i, p := range list {
		names[i] = p.Name
	}
	return names
}

func specs(list []Package, separator string) []string {
	words := make([]string, len(list))
	for i, p := range list {
		words[i] = p.Name + separator + p.Version
	}
	return words
}
