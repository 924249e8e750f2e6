package inventory

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodelift/inventory/internal/home"
)

const defaultTimeout = 10 * time.Second

// ConnectionFlags are the connection settings given on the command line.
// As in Ansible, inventory variables beat them.
type ConnectionFlags struct {
	User           string
	PrivateKey     string
	SSHCommonArgs  string
	BecomePassword string
	Password       string
}

// Connection says how to reach a host and gain privilege on it.
// An empty User or PrivateKeyFile is left to the SSH configuration.
type Connection struct {
	Name            string // the inventory name
	Address         string
	Port            int // 0 leaves it to the SSH configuration
	User            string
	Password        string
	PrivateKeyFile  string
	SSHArgs         []string // ssh_args, ssh_common_args and ssh_extra_args, split as a shell would
	HostKeyChecking bool
	Timeout         time.Duration
	Local           bool // ansible_connection=local: no SSH

	Become         bool
	BecomeMethod   string
	BecomeUser     string
	BecomePassword string
	BecomeExe      string   // empty means the method's own program
	BecomeFlags    []string // nil means the method's usual flags
}

// Connection works out how to reach the host. Variables beat flags, which beat
// the environment, which beats ansible.cfg. Hosts of a Kubespray-style inventory
// jump through its "bastion" group, unless their SSH arguments name a proxy.
func (h *Host) Connection(flags ConnectionFlags) (Connection, error) {
	c, err := h.ownConnection(flags)
	bastions := h.inv.Group("bastion")
	// In OpenShift inventories that group is usually the machine that runs Ansible.
	if err != nil || len(bastions) == 0 || h.inv.openShift || h.InGroup("bastion") || c.Local || slices.ContainsFunc(c.SSHArgs, namesProxy) {
		return c, err
	}
	bastion, err := bastions[0].ownConnection(flags)
	if err == nil && !bastion.Local {
		c.SSHArgs = append(c.SSHArgs, "-o", "ProxyJump="+bastion.jumpTarget())
	}
	return c, err
}

func namesProxy(arg string) bool {
	option := strings.ToLower(strings.TrimSpace(strings.TrimPrefix(arg, "-o")))
	return strings.HasPrefix(arg, "-J") || strings.HasPrefix(option, "proxyjump") || strings.HasPrefix(option, "proxycommand")
}

func (c Connection) jumpTarget() string {
	target := c.Address
	if c.Port != 0 {
		target = net.JoinHostPort(target, strconv.Itoa(c.Port))
	} else if strings.Contains(target, ":") {
		target = "[" + target + "]"
	}
	if c.User != "" {
		target = c.User + "@" + target
	}
	return target
}

func (h *Host) ownConnection(flags ConnectionFlags) (Connection, error) {
	r, cfg := connectionReader{host: h}, &h.inv.config
	c := Connection{
		Name:           h.Name,
		Address:        cmp.Or(r.text("host", "ssh_host"), h.Name),
		Port:           cmp.Or(r.number("port", "ssh_port"), cfg.RemotePort),
		User:           cmp.Or(r.text("user", "ssh_user"), flags.User, cfg.RemoteUser),
		Password:       cmp.Or(r.text("password", "ssh_pass", "ssh_password"), flags.Password),
		PrivateKeyFile: home.Expand(cmp.Or(r.text("private_key_file", "ssh_private_key_file"), flags.PrivateKey, cfg.PrivateKeyFile)),
		SSHArgs: slices.Concat(
			r.words(cfg.SSHArgs, "ssh_args"),
			r.words(cmp.Or(flags.SSHCommonArgs, cfg.SSHCommonArgs), "ssh_common_args"),
			r.words(cfg.SSHExtraArgs, "ssh_extra_args"),
		),
		HostKeyChecking: r.truth(!cfg.NoHostKeyChecking, "host_key_checking", "ssh_host_key_checking"),
		Timeout:         cmp.Or(time.Duration(r.number("timeout", "ssh_timeout"))*time.Second, cfg.Timeout, defaultTimeout),
		Local:           r.isLocal(),

		Become:         r.truth(cfg.Become, "sudo", "become"),
		BecomeMethod:   shortPluginName(cmp.Or(r.text("become_method"), cfg.BecomeMethod, "sudo")),
		BecomeUser:     cmp.Or(r.text("become_user", "sudo_user"), cfg.BecomeUser, "root"),
		BecomePassword: cmp.Or(r.text("become_password", "become_pass", "sudo_pass"), flags.BecomePassword),
		BecomeExe:      cmp.Or(r.text("become_exe", "sudo_exe"), cfg.BecomeExe),
		BecomeFlags:    r.words(cfg.BecomeFlags, "become_flags", "sudo_flags"),
	}
	// Ansible hands the address to ssh, which takes user@host.
	if at := strings.LastIndex(c.Address, "@"); at > 0 {
		c.User, c.Address = cmp.Or(c.User, c.Address[:at]), c.Address[at+1:]
	}
	if r.err != nil {
		return Connection{}, r.err
	}
	return c, nil
}

// shortPluginName turns "ansible.builtin.sudo" into "sudo".
func shortPluginName(name string) string { return name[strings.LastIndex(name, ".")+1:] }
