package practice

import (
	"context"
	"fmt"
	"strings"

	"nodelift/internal/practice/shell"
)

// Exec runs a script on a host as root, without SSH. An error includes the script's standard error.
func (c *Cluster) Exec(ctx context.Context, host, script string) (stdout string, err error) {
	return c.exec(ctx, host, script, shell.NoTerminal)
}

// Type is Exec for a script that the login user types at a terminal, to a shell with job control.
func (c *Cluster) Type(ctx context.Context, host, script string) (stdout string, err error) {
	return c.exec(ctx, host, script, shell.Interactive)
}

func (c *Cluster) exec(ctx context.Context, host, script string, terminal shell.Terminal) (stdout string, err error) {
	// What the script leaves in the background must outlive ctx.
	running, cancel := context.WithCancel(c.host(host).machine.Shell.Uptime())
	defer context.AfterFunc(ctx, cancel)()
	var out, errOut strings.Builder
	session := c.host(host).machine.Shell.Session(running, terminal == shell.NoTerminal, nil, &out, &errOut)
	if session.Terminal = terminal; terminal != shell.NoTerminal {
		session.Stdin = strings.NewReader("")
	}
	if err = session.Script(script); err != nil {
		err = fmt.Errorf("%s: %w: %s", host, err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), err
}
