package packages

import (
	"fmt"
	"slices"

	"nodelift/internal/host"
	"nodelift/internal/version"
)

// Yum is the package manager of OpenShift 3.x hosts.
type Yum struct {
	rpm
	// Excluder is the script that hides the platform's own packages. It is lifted for an install.
	Excluder string
	// RuntimeExcluder hides newer container runtimes. It stays, so that none comes in as a dependency.
	RuntimeExcluder string
}

func (Yum) Offered(names []string, _ version.Version) string {
	return inTemporaryDirectory(`yum -q list --setopt=cachedir="$tmp" --showduplicates --disableexcludes=all ` + host.Quote(names...))
}

func (Yum) LockHolder() string {
	return `pid=$(cat /var/run/yum.pid) && name=$(cat "/proc/$pid/comm") && echo "$pid $name"`
}

func (y Yum) Locks() string {
	return fmt.Sprintf(`for excluder in %s; do if [ -x "$excluder" ] && "$excluder" status >/dev/null 2>&1; then echo "$excluder"; fi; done`,
		host.Quote(y.Excluder, y.RuntimeExcluder))
}

// Download first expires the host's own metadata, which may be older than what Offered saw.
func (Yum) Download(wanted []Package) string {
	return "yum -q clean expire-cache\nyum install -y --downloadonly --disableexcludes=all " + host.Quote(specs(wanted, "-")...)
}

func (y Yum) Install(wanted []Package, excluding []string) string {
	restore := func(excluder string) string {
		if slices.Contains(excluding, excluder) {
			return setExcluder(excluder, "exclude")
		}
		return setExcluder(excluder, "unexclude")
	}
	// Both are set either way, as updating an excluder's package switches it on.
	return setExcluder(y.Excluder, "unexclude") + "yum install -y " + host.Quote(specs(wanted, "-")...) + "\nstatus=$?\n" +
		restore(y.Excluder) + restore(y.RuntimeExcluder) + "exit $status\n"
}

func setExcluder(excluder, verb string) string {
	return fmt.Sprintf("[ ! -x %[1]s ] || %[1]s %[2]s\n", host.Quote(excluder), verb)
}
