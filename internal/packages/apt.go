package packages

import (
	"strings"

	"nodelift/internal/host"
)

// Apt is Debian's and Ubuntu's package manager.
type Apt struct{}

// aptInstall asks nothing, keeps edited configuration files, removes no package,
// waits for another process's lock, and keeps needrestart from restarting the container runtime.
const aptInstall = "DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get install -y -q --no-remove --allow-change-held-packages" +
	" -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold "

func (Apt) Installed(names []string) string {
	return `dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\n' ` + host.Quote(names...)
}

func (Apt) Offered(names []string) string { return "apt-cache madison " + host.Quote(names...) }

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

func (Apt) Download(wanted []Package) string {
	return aptInstall + "--download-only " + host.Quote(specs(wanted, "=")...)
}

func (Apt) Install(wanted []Package, holds []string) string {
	script := aptInstall + host.Quote(specs(wanted, "=")...) + "\nstatus=$?\n"
	if len(holds) > 0 { // installing a held package drops its hold
		script += `printf '%s hold\n' ` + host.Quote(holds...) + " | dpkg --set-selections || status=1\n"
	}
	return script + "exit $status\n"
}
