package packages

import (
	"strings"

	"nodelift/internal/host"
	"nodelift/internal/version"
)

// Apt is Debian's and Ubuntu's package manager.
type Apt struct{}

// aptInstall asks nothing, keeps edited configuration files, removes no package,
// waits for another process's lock, and keeps needrestart from restarting the container runtime.
// Versions are always exact, and older only in a rollback.
const aptInstall = "DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get install -y -q --no-remove --allow-change-held-packages --allow-downgrades" +
	" -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold "

func (Apt) Name() string { return "apt" }

func (Apt) Installed(names []string) string {
	return `dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\n' ` + host.Quote(names...)
}

const throwaway = `-c "$tmp/apt.conf" `

// Offered spares the distribution's large lists where Kubernetes has a repository of its own.
func (Apt) Offered(names []string, release version.Version) string {
	return withThrowawayLists(release, uncommented+anyMinor,
		"apt-get "+throwaway+"-qq update >&2; status=$?\napt-cache "+throwaway+"madison "+host.Quote(names...)+" && exit $status")
}

func (Apt) Listed(names []string) string { return "apt-cache madison " + host.Quote(names...) }

// Refresh waits for the lists' lock by itself, as apt's own timeout does not cover it.
func (Apt) Refresh() string {
	return `tries=0; until output=$(apt-get -q update 2>&1); do
	echo "$output"; tries=$((tries+1))
	case $output in *"Could not get lock"*) [ $tries -lt 300 ] || exit 1; sleep 2;; *) exit 1;; esac
done`
}

// Edited prints the packages' configuration files that differ from what was installed, one a line.
func (Apt) Edited(names []string) string {
	return `dpkg-query -W -f '${Conffiles}\n' ` + host.Quote(names...) +
		` | while read -r file sum obsolete; do [ -n "$obsolete" ] || [ ! -f "$file" ] || [ "$(md5sum <"$file")" = "$sum  -" ] || echo "$file"; done`
}

func (Apt) LockHolder() string {
	return `lslocks -nru -o PID,COMMAND,PATH | sed -n 's# /var/lib/dpkg/lock.*##p' | head -n 1`
}

func (Apt) ParseOffered(output string) Offers {
	offers := Offers{}
	for line := range strings.Lines(output) {
		if columns := strings.Split(line, "|"); len(columns) == 3 {
			name := strings.TrimSpace(columns[0])
			offers[name] = append(offers[name], strings.TrimSpace(columns[1]))
		}
	}
	return offers
}

// Locks asks dpkg, which answers at once, where apt-mark would first load its cache.
func (Apt) Locks() string {
	return `selections=$(dpkg --get-selections) && printf '%s\n' "$selections" | sed -n 's/[[:space:]][[:space:]]*hold$//p'`
}

// Download goes by throwaway sources, as the host's own may name the old minor until its turn comes.
// It takes them all, for the dependencies. One that is broken matters only if a package is then missing.
func (Apt) Download(wanted []Package) string {
	return withThrowawayLists(version.Of(wanted[0].Version), "^",
		"apt-get "+throwaway+"-qq update\n"+aptInstall+throwaway+"--download-only "+host.Quote(specs(wanted, "=")...))
}

func (Apt) Install(wanted []Package, holds []string) string {
	script := aptInstall + host.Quote(specs(wanted, "=")...) + "\nstatus=$?\n"
	if len(holds) > 0 { // installing a held package drops its hold
		script += `printf '%s hold\n' ` + host.Quote(holds...) + " | dpkg --set-selections || status=1\n"
	}
	return script + "exit $status\n"
}
