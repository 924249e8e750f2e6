package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

const (
	defaultTimeout = 10 * time.Second
	// A login may take this many connect timeouts: sshd's reverse DNS and directory lookups can be slow.
	loginPatience     = 6
	defaultAliveEvery = 10 * time.Second
	defaultAliveCount = 3
	mendConfig        = "Correct that line, or name another file with --ssh-common-args '-F FILE'."
	mendArguments     = "Correct ansible_ssh_common_args, ansible_ssh_extra_args, ssh_args or --ssh-common-args."
)

// request is an ssh command line for one host, be it an inventory host or a bastion.
type request struct {
	alias    string
	args     sshconfig.CommandLine
	password string
	bastion  bool
	inherited
}

// inherited are the inventory's settings that also hold for the bastions on the way.
type inherited struct {
	timeout   time.Duration
	unchecked bool // host_key_checking=False
}

// target is a request with the SSH configuration applied.
type target struct {
	request
	options    sshconfig.Options
	host, user string
	port       int
	aliveEvery time.Duration
	aliveCount int
}

// requestFor orders the options as Ansible does, so that its own variables beat the extra arguments.
func requestFor(c inventory.Connection) (request, error) {
	extra, err := sshconfig.ParseCommandLine(c.SSHArgs)
	if err != nil {
		return request{}, configError(mendArguments, "The ssh arguments cannot be read: %v.", err)
	}
	if len(extra.Operands) > 0 {
		return request{}, configError(mendArguments+" A value with spaces needs quotes.", "The ssh arguments have a word that belongs to no option.")
	}
	r := request{password: c.Password}
	r.inherited = inherited{timeout: cmp.Or(c.Timeout, defaultTimeout), unchecked: !c.HostKeyChecking}
	r.args.Add("user", c.User)
	r.alias = r.args.AddUser(cmp.Or(c.Address, c.Name))
	if c.Port != 0 {
		r.args.Add("port", strconv.Itoa(c.Port))
	}
	if r.unchecked {
		r.args.Add("stricthostkeychecking", "no")
	}
	r.args.Add("identityfile", c.PrivateKeyFile)
	r.args.Options = append(r.args.Options, extra.Options...)
	r.args.ConfigFile = extra.ConfigFile
	return r, nil
}

func (p *Pool) resolve(ctx context.Context, r request) (*target, error) {
	if r.alias == "" {
		return nil, configError("Set ansible_host.", "The host has no address.")
	}
	o, err := p.optionsFor(ctx, r)
	if err != nil {
		return nil, err
	}
	t := &target{request: r, options: o, host: o.HostName(r.alias), user: cmp.Or(o.Get("user"), sshconfig.LocalUser())}
	if t.port, err = net.LookupPort("tcp", cmp.Or(o.Get("port"), "22")); err != nil || t.port == 0 {
		return nil, configError("Give a port from 1 to 65535.", "The SSH port %q is not valid.", o.Get("port"))
	}
	t.timeout = cmp.Or(seconds(o.Get("connecttimeout")), r.timeout)
	t.aliveEvery = cmp.Or(seconds(o.Get("serveraliveinterval")), defaultAliveEvery)
	if t.aliveCount, _ = strconv.Atoi(o.Get("serveralivecountmax")); t.aliveCount < 1 {
		t.aliveCount = defaultAliveCount
	}
	return t, nil
}

// optionsFor applies the SSH configuration, and leaves to ssh what only that can evaluate.
func (p *Pool) optionsFor(ctx context.Context, r request) (sshconfig.Options, error) {
	config, err := p.configs.get(r.args.ConfigFile, func() (sshconfig.Config, error) { return sshconfig.Load(r.args.ConfigFile) })
	if err != nil {
		return nil, configError(mendConfig, "The SSH configuration cannot be read: %v.", err)
	}
	o, err := config.Resolve(r.alias, r.args)
	if reason, ok := errors.AsType[sshconfig.NeedsSSH](err); ok {
		return askSSH(ctx, r.alias, r.args, reason)
	}
	return o, err
}

// seconds reads "30" or "1m30s". Anything else, such as "none", is 0.
func seconds(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		d, _ = time.ParseDuration(text + "s")
	}
	return max(d, 0)
}

func (t *target) address() string  { return net.JoinHostPort(t.host, strconv.Itoa(t.port)) }
func (t *target) endpoint() string { return t.user + "@" + t.address() }

// keyName is the name that a host certificate must be made out to.
func (t *target) keyName() string {
	return cmp.Or(strings.ToLower(t.options.Get("hostkeyalias")), t.host)
}

// knownAs is the host's name in known_hosts.
func (t *target) knownAs() string {
	if t.port == 22 || t.options.Get("hostkeyalias") != "" {
		return t.keyName()
	}
	return "[" + t.host + "]:" + strconv.Itoa(t.port)
}

func (t *target) network() string {
	return cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[t.options.Get("addressfamily")], "tcp")
}

// namedKeys are the keys given in the inventory or the arguments, as opposed to ssh_config.
func (t *target) namedKeys() []string {
	var paths []string
	for _, d := range t.args.Options {
		if d.Keyword == "identityfile" {
			paths = append(paths, d.Args[0])
		}
	}
	return t.expandPaths(paths)
}
