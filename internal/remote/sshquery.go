package remote

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"time"

	"nodelift/internal/remote/sshconfig"
)

const sshQueryTimeout = 30 * time.Second

// askSSH has OpenSSH resolve its own configuration, with `ssh -G`.
func askSSH(ctx context.Context, host string, args sshconfig.CommandLine, reason sshconfig.NeedsSSH) (sshconfig.Options, error) {
	argv, err := sshQueryArgs(host, args)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, sshQueryTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := detachedCommand(limited, "ssh", argv...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, configError("Install OpenSSH's client, or name a simpler file with --ssh-common-args '-F FILE'.",
			"The SSH configuration uses %s, which needs the ssh program, and none is installed.", reason)
	case err != nil:
		return nil, &Error{Kind: Config, Summary: "ssh -G could not resolve the SSH configuration.",
			Evidence: tail(stderr.Bytes()), Remedy: mendConfig, Err: err}
	}
	resolved := sshconfig.Options{}
	for line := range strings.SplitSeq(string(output), "\n") {
		keyword, value, _ := strings.Cut(line, " ")
		switch keyword {
		case "userknownhostsfile", "globalknownhostsfile":
			resolved[keyword] = strings.Fields(value)
		default:
			resolved.Set(keyword, value)
		}
	}
	return resolved, nil
}

func sshQueryArgs(host string, args sshconfig.CommandLine) ([]string, error) {
	// ssh pastes the host and the user into the commands of "Match exec".
	if err := checkShellSafe("host name", host); err != nil {
		return nil, err
	}
	argv := []string{"-G"}
	if args.ConfigFile != "" {
		argv = append(argv, "-F", sshconfig.ExpandHome(args.ConfigFile))
	} else if me, err := user.Current(); err == nil && me.HomeDir != os.Getenv("HOME") {
		// ssh takes the home directory from the password file, and would read another user's file.
		if _, err := os.Stat(sshconfig.ExpandHome("~/.ssh/config")); err == nil {
			argv = append(argv, "-F", sshconfig.ExpandHome("~/.ssh/config"))
		}
	}
	for _, d := range args.Options {
		value := d.Rest
		if strings.ContainsAny(value, "\r\n") { // it would come back as a setting of its own
			return nil, configError("Correct it in the inventory.", "The SSH setting %s has a line break in it.", d.Keyword)
		}
		switch d.Keyword {
		case "user", "hostname", "hostkeyalias":
			if err := checkShellSafe(d.Keyword, strings.ReplaceAll(d.Args[0], `\`, "")); err != nil {
				return nil, err
			}
			fallthrough
		case "identityfile":
			value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(d.Args[0]) + `"`
		}
		argv = append(argv, "-o", d.Keyword+"="+value)
	}
	return append(argv, "--", host), nil
}
