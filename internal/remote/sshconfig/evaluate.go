package sshconfig

import (
	"cmp"
	"strings"
)

// NeedsSSH names a line that only OpenSSH can evaluate.
type NeedsSSH string

func (n NeedsSSH) Error() string { return string(n) }

// Resolve returns the options that `ssh ARGS host` would use. Its only error is a NeedsSSH.
func (c Config) Resolve(host string, args CommandLine) (Options, error) {
	e := evaluation{original: host, host: host, options: Options{}}
	for _, d := range args.Options {
		e.options.apply(d)
	}
	if err := e.walk(c, true); err != nil {
		return nil, err
	}
	if e.wantsFinal {
		e.host, e.final = e.options.HostName(e.original), true
		e.options.Set("hostname", "%h")
		if err := e.walk(c, true); err != nil {
			return nil, err
		}
	}
	if e.options.Enabled("canonicalizehostname", false) {
		return nil, NeedsSSH("CanonicalizeHostname")
	}
	return e.options, nil
}

// evaluation is the walk through the files for one host.
type evaluation struct {
	original   string // the name given to ssh
	host       string // what Host lines match: the real name in the final pass
	options    Options
	wantsFinal bool
	final      bool
}

// walk applies files. Those included from a block that does not apply are only searched for "Match final".
func (e *evaluation) walk(files Config, reachable bool) (err error) {
	for _, lines := range files {
		active := reachable
		for _, line := range lines {
			switch {
			case line.Keyword == "host":
				active = reachable && Match(e.host, line.Args)
			case line.Keyword == "match":
				active, err = e.match(line.Directive, reachable)
			case line.Keyword == "include" && active && strings.ContainsAny(line.Rest, "%$"):
				err = NeedsSSH("Include in " + line.source)
			case line.Keyword == "include":
				err = e.walk(line.included, active)
			case active:
				e.options.apply(line.Directive)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *evaluation) match(line Directive, matched bool) (bool, error) {
	for args := line.Args; len(args) > 0; args = args[1:] {
		criterion, negated := strings.CutPrefix(strings.ToLower(args[0]), "!")
		var holds bool
		switch criterion {
		case "all":
			holds = true
		case "final", "canonical":
			e.wantsFinal = e.wantsFinal || criterion == "final"
			holds = e.final
		default:
			subject, known := e.subject(criterion)
			if len(args) < 2 || !known {
				if !matched {
					return false, nil
				}
				return false, NeedsSSH("Match " + criterion + " in " + line.source)
			}
			args = args[1:]
			patterns := args[0]
			if strings.HasSuffix(criterion, "host") {
				subject, patterns = strings.ToLower(subject), strings.ToLower(patterns)
			}
			holds = Match(subject, strings.Split(patterns, ","))
		}
		matched = matched && holds != negated
	}
	return matched, nil
}

func (e *evaluation) subject(criterion string) (string, bool) {
	switch criterion {
	case "host":
		return e.options.HostName(e.original), true
	case "originalhost":
		return e.original, true
	case "user":
		return cmp.Or(e.options.Get("user"), LocalUser()), true
	case "localuser":
		return LocalUser(), true
	}
	return "", false
}
