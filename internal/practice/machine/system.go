package machine

import (
	"errors"
	"slices"
	"strings"

	"nodelift/internal/practice/shell"
)

func (m *Machine) hostname(p *shell.Process, o shell.Options) error {
	switch name := m.Hostname(); {
	case len(o.Operands) > 0:
		return shell.Refusef("setting the name")
	case o.Has("I"):
		p.Linef("%s 172.17.0.1 ", m.IP)
	case o.Has("f"):
		p.Linef("%s", m.Name)
	case o.Has("s"):
		short, _, _ := strings.Cut(name, ".")
		p.Linef("%s", short)
	default:
		p.Linef("%s", name)
	}
	return nil
}

func (m *Machine) uname(p *shell.Process, o shell.Options) error {
	var words []string
	for _, field := range [][2]string{{"s", "Linux"}, {"n", m.Hostname()}, {"r", m.Kernel()}, {"m", "x86_64"}} {
		if o.Has(field[0]) || field[0] == "s" && len(p.Args) == 0 {
			words = append(words, field[1])
		}
	}
	p.Linef("%s", strings.Join(words, " "))
	return nil
}

// df reports one file system of 100 GiB, less the apparent size of /var/ballast:
// a sparse file of that name fills the disk. Each KiB of /var/inode-ballast takes an inode.
func df(p *shell.Process, o shell.Options) error {
	size, used, columns, ballast := int64(100<<20), int64(20<<20), "1024-blocks     Used Available Capacity", "/var/ballast"
	if o.Has("i") {
		size, used, columns, ballast = 50<<20, 1<<20, "     Inodes    IUsed     IFree    IUse%", "/var/inode-ballast"
	}
	if info, err := p.FS.Stat(ballast, true); err == nil {
		used = min(size, used+info.Size()>>10)
	}
	p.Linef("Filesystem            %s Mounted on", columns)
	for _, name := range o.Operands {
		if _, err := p.FS.Stat(name, true); err != nil {
			return err
		}
		p.Linef("/dev/mapper/rhel-root %11d %8d %9d %7d%% /", size, used, size-used, used*100/size)
	}
	return nil
}

func (m *Machine) dbusSend(p *shell.Process, o shell.Options) error {
	const dnsmasq = "uk.org.thekelleys.dnsmasq"
	if !o.Has("system") || o.Get("dest", "") != dnsmasq || o.Operands[1] != "uk.org.thekelleys.SetDomainServers" {
		return shell.Refusef("anything but setting dnsmasq's servers")
	}
	if !m.Active("dnsmasq") {
		return p.Failf(1, "Error org.freedesktop.DBus.Error.ServiceUnknown: The name %s was not provided by any .service files", dnsmasq)
	}
	return nil
}

func setsebool(p *shell.Process, o shell.Options) error {
	if !p.FS.Root {
		return p.Failf(255, "Cannot set persistent booleans, please try as root")
	}
	if o.Operands[0] != "container_manage_cgroup" || !slices.Contains([]string{"on", "off", "1", "0"}, o.Operands[1]) {
		return shell.Refusef("unknown boolean or value")
	}
	return p.FS.Put("/sys/fs/selinux/booleans/"+o.Operands[0], o.Operands[1]+"\n", 0o644)
}

// restorecon only checks its operands: files have no labels here.
func restorecon(p *shell.Process, o shell.Options) error {
	if !p.FS.Root {
		return errors.New("permission denied")
	}
	for _, name := range o.Operands {
		if !p.FS.Exists(name) && !o.Has("i") {
			return p.Failf(255, "restorecon:  lstat(%s) failed:  No such file or directory", name)
		}
	}
	return nil
}
