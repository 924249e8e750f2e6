package packages

import (
	"fmt"

	"nodelift/internal/host"
	"nodelift/internal/version"
)

// Dnf is dnf, or yum where there is no dnf, on a kubeadm host. It goes past excludes and version locks
// for one command at a time, so there are none to put back.
type Dnf struct{ rpm }

// dnfFunction defines pm, the host's package manager with the excludes and version locks switched off.
const dnfFunction = `if command -v dnf5 >/dev/null; then
	pm() { dnf5 -y '--setopt=disable_excludes=*' "$@"; }
else
	program=yum; if command -v dnf >/dev/null; then program=dnf; fi
	pm() { $program -y --disableexcludes=all --disableplugin=versionlock "$@"; }
fi
`

const throwawayRepositories = `--setopt=reposdir="$tmp/sources" `

func withThrowawayRepositories(release version.Version, only, script string) string {
	return inTemporaryDirectory(dnfFunction + copySources(yumSources, release, only) + script)
}

func (Dnf) Name() string { return "dnf" }

// Offered spares the distribution's large lists where Kubernetes has a repository of its own.
func (Dnf) Offered(names []string, release version.Version) string {
	return withThrowawayRepositories(release, uncommented+anyMinor,
		`pm -q --setopt=cachedir="$tmp/cache" `+throwawayRepositories+"list --showduplicates "+host.Quote(names...))
}

func (Dnf) Listed(names []string) string {
	return fmt.Sprintf("(%spm -q list --showduplicates %s)", dnfFunction, host.Quote(names...))
}

func (Dnf) Refresh() string { return dnfFunction + "pm -q clean expire-cache && pm -q makecache" }

func (Dnf) Locks() string { return "true" }

func (Dnf) LockHolder() string {
	return `for file in /var/lib/dnf/rpmdb_lock.pid /var/run/yum.pid; do pid=$(cat "$file") && [ -n "$pid" ] && name=$(cat "/proc/$pid/comm") && echo "$pid $name" && break; done`
}

// Download keeps what it fetches through the install of kubeadm, which would otherwise empty the cache.
func (Dnf) Download(wanted []Package) string {
	return withThrowawayRepositories(version.Of(wanted[0].Version), "^", "pm -q "+throwawayRepositories+"clean expire-cache\n"+
		"pm --setopt=keepcache=1 "+throwawayRepositories+"install --downloadonly "+host.Quote(specs(wanted, "-")...))
}

// Install also asks for a downgrade, as yum's install passes over a version that is older than the installed one.
func (Dnf) Install(wanted []Package, _ []string) string {
	return dnfFunction + fmt.Sprintf("pm install %[1]s || exit\nrpm -q %[1]s >/dev/null || pm downgrade %[1]s\n", host.Quote(specs(wanted, "-")...))
}
