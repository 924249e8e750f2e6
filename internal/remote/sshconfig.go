package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	systemConfig    = "/etc/ssh/ssh_config"
	maxIncludeDepth = 16 // OpenSSH's own limit
	mendConfig      = "Correct that line, or name another file with --ssh-common-args '-F FILE'."
)

// configFiles evaluates ssh_config in this process, reading each file once, because `ssh -G` costs a
// process a host. What it cannot evaluate exactly it leaves to ssh.
type configFiles struct {
	files cache[[]configLine]
}

type configLine struct {
	directive
	included [][]configLine // the files that an Include names
}

// needsSSH names a line that only OpenSSH can evaluate.
type needsSSH string

func (n needsSSH) Error() string { return string(n) }

// resolve returns the options that `ssh ARGS host` would use.
func (c *configFiles) resolve(ctx context.Context, host string, args commandLine) (options, error) {
	files, err := c.load(args.configFile)
	if err != nil {
		return nil, err
	}
	e := evaluation{original: host, host: host, options: options{}}
	for _, d := range args.options {
		e.options.apply(d)
	}
	err = e.run(files)
	if reason, ok := errors.AsType[needsSSH](err); ok {
		return askSSH(ctx, host, args, reason)
	}
	return e.options, err
}

func (c *configFiles) load(named string) ([][]configLine, error) {
	userDir := expandHome("~/.ssh")
	sources := [][2]string{{filepath.Join(userDir, "config"), userDir}, {systemConfig, filepath.Dir(systemConfig)}}
	switch named {
	case "":
	case "none":
		return nil, nil
	default:
		sources = [][2]string{{expandHome(named), userDir}}
	}
	var files [][]configLine
	for _, source := range sources {
		lines, err := c.files.get(source[0], func() ([]configLine, error) {
			lines, err := readConfig(source[0], source[1], 0)
			if named == "" && errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
			return lines, err
		})
		if err != nil {
			return nil, configError(mendConfig, "The SSH configuration cannot be read: %v.", err)
		}
		files = append(files, lines)
	}
	return files, nil
}

func readConfig(path, includeDir string, depth int) ([]configLine, error) {
	if depth > maxIncludeDepth {
		return nil, fmt.Errorf("%s: Include is nested more than %d deep", path, maxIncludeDepth)
	}
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var lines []configLine
	for i, text := range strings.Split(string(text), "\n") {
		d, err := parseDirective(text)
		d.source = fmt.Sprintf("%s line %d", path, i+1)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.source, err)
		}
		line := configLine{directive: d}
		if d.keyword == "include" {
			if line.included, err = readIncludes(d.args, includeDir, depth+1); err != nil {
				return nil, err
			}
		}
		if d.keyword != "" {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

func readIncludes(patterns []string, dir string, depth int) ([][]configLine, error) {
	var files [][]configLine
	for _, pattern := range patterns {
		if pattern = expandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing, as in ssh
		for _, path := range paths {
			hidden := filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.'
			if info, err := os.Stat(path); hidden || err != nil || info.IsDir() {
				continue
			}
			lines, err := readConfig(path, dir, depth)
			if err != nil {
				return nil, err
			}
			files = append(files, lines)
		}
	}
	return files, nil
}

// readFile reads one of OpenSSH's files, less the byte order mark that an editor may have given it.
func readFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// evaluation is the walk through the files for one host.
type evaluation struct {
	original   string // the name given to ssh
	host       string // what Host lines match: the real name in the final pass
	options    options
	wantsFinal bool
	final      bool
}

func (e *evaluation) run(files [][]configLine) error {
	if err := e.walk(files, true); err != nil {
		return err
	}
	if e.wantsFinal {
		e.host, e.final = e.options.hostName(e.original), true
		e.options.set("hostname", "%h")
		if err := e.walk(files, true); err != nil {
			return err
		}
	}
	if e.options.enabled("canonicalizehostname", false) {
		return needsSSH("CanonicalizeHostname")
	}
	return nil
}

// walk applies files. Those included from a block that does not apply are only searched for "Match final".
func (e *evaluation) walk(files [][]configLine, reachable bool) (err error) {
	for _, lines := range files {
		active := reachable
		for _, line := range lines {
			switch {
			case line.keyword == "host":
				active = reachable && matchesPatterns(e.host, line.args)
			case line.keyword == "match":
				active, err = e.match(line.directive, reachable)
			case line.keyword == "include" && active && strings.ContainsAny(line.rest, "%$"):
				err = needsSSH("Include in " + line.source)
			case line.keyword == "include":
				err = e.walk(line.included, active)
			case active:
				e.options.apply(line.directive)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *evaluation) match(line directive, matched bool) (bool, error) {
	for args := line.args; len(args) > 0; args = args[1:] {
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
				return false, needsSSH("Match " + criterion + " in " + line.source)
			}
			args = args[1:]
			patterns := args[0]
			if strings.HasSuffix(criterion, "host") {
				subject, patterns = strings.ToLower(subject), strings.ToLower(patterns)
			}
			holds = matchesPatterns(subject, strings.Split(patterns, ","))
		}
		matched = matched && holds != negated
	}
	return matched, nil
}

func (e *evaluation) subject(criterion string) (string, bool) {
	switch criterion {
	case "host":
		return e.options.hostName(e.original), true
	case "originalhost":
		return e.original, true
	case "user":
		return cmp.Or(e.options.get("user"), localUser()), true
	case "localuser":
		return localUser(), true
	}
	return "", false
}

func (o options) hostName(original string) string {
	name := strings.NewReplacer("%h", original, "%%", "%").Replace(cmp.Or(o.get("hostname"), "%h"))
	if strings.Contains(name, "%") {
		return name // the zone of an IPv6 address keeps its case
	}
	return strings.ToLower(name)
}
