package remote

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"nodelift/internal/remote/sshconfig"
)

const maxBastions = 10

// route works out how to reach a request's host: directly, through bastions or by a proxy command.
func (p *Pool) route(ctx context.Context, r request, depth int) (*link, error) {
	if depth > maxBastions {
		return nil, configError("Give the bastion itself `ProxyJump none` in the SSH configuration.",
			"The way to %s leads through more than %d bastions, or in a circle.", r.alias, maxBastions)
	}
	t, err := p.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	l := newLink(p, t)
	if jumps := t.options.UnlessNone("proxyjump"); jumps != "" {
		jump, err := lastJump(token.ReplaceAllStringFunc(jumps, t.token), r.args.ConfigFile)
		if err != nil {
			return nil, err
		}
		if l.via, err = p.bastion(ctx, jump, t, depth); err != nil {
			return nil, err
		}
		// Kubespray, for one, expects the nodes' key to open the bastion too.
		l.via.offerAlso(t.namedKeys())
	} else if command := t.options.UnlessNone("proxycommand"); command != "" {
		if l.proxyCommand, err = t.expandCommand(command); err != nil {
			return nil, err
		}
		if jump, ok := jumpInCommand(l.proxyCommand, t); ok {
			l.via, _ = p.bastion(ctx, jump, t, depth) // failing that, the command itself is run
		}
	}
	return l, nil
}

// bastion returns the one link that all hosts with this jump share.
func (p *Pool) bastion(ctx context.Context, jump request, behind *target, depth int) (*link, error) {
	jump.bastion, jump.inherited = true, behind.inherited
	key := fmt.Sprintf("%#v", jump)
	if l, ok := p.bastions.peek(key); ok {
		return l, nil
	}
	l, err := p.route(ctx, jump, depth+1)
	if err != nil {
		return nil, err
	}
	return p.bastions.get(key, func() (*link, error) { return l, nil })
}

// lastJump turns "a,b,c" into `ssh -J a,b c`, as OpenSSH does. Only -F carries over to it.
func lastJump(jumps, configFile string) (request, error) {
	args := sshconfig.CommandLine{ConfigFile: configFile}
	comma := strings.LastIndex(jumps, ",")
	args.Add("proxyjump", jumps[:max(comma, 0)])
	destination := args.AddUser(strings.TrimPrefix(jumps[comma+1:], "ssh://"))
	address, err := url.Parse("ssh://" + destination)
	if err != nil || address.Hostname() == "" || address.Host != destination {
		return request{}, configError("Write it as [user@]host[:port].", "The ProxyJump %q is not valid.", jumps)
	}
	args.Add("port", address.Port())
	return request{alias: address.Hostname(), args: args}, nil
}

// jumpInCommand recognises `ssh -W %h:%p bastion`, the way most inventories name a bastion. Taken as
// a jump, it needs one connection in place of a process and a login for each host.
func jumpInCommand(command string, t *target) (request, bool) {
	words, err := sshconfig.SplitWords(command)
	if err != nil || len(words) == 0 || strings.ContainsAny(command, "$`\\|&;<>(){}*?#\n") {
		return request{}, false
	}
	if words[0] != "ssh" && words[0] != "/usr/bin/ssh" {
		return request{}, false
	}
	args, err := sshconfig.ParseCommandLine(words[1:])
	forward := strings.NewReplacer("[", "", "]", "").Replace(args.Forward)
	if err != nil || len(args.Operands) != 1 || forward != fmt.Sprintf("%s:%d", t.host, t.port) {
		return request{}, false
	}
	alias := args.AddUser(args.Operands[0])
	args.Forward, args.Operands = "", nil
	return request{alias: alias, args: args}, shellSafe.MatchString(alias)
}
