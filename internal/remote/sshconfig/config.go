// Package sshconfig works out a host's options from ssh_config files and ssh's arguments, as OpenSSH does.
// It does so in this process, because `ssh -G` costs a process a host, and says when it cannot be exact.
package sshconfig

import (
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
)

// Config is the files that one ssh command reads, in order.
type Config [][]configLine

type configLine struct {
	Directive
	included Config // the files that an Include names
}

// Load reads the file that -F names, or without one the user's and the system's.
func Load(named string) (Config, error) {
	userDir := ExpandHome("~/.ssh")
	switch named {
	case "none":
		return nil, nil
	case "":
		var config Config
		for _, path := range []string{filepath.Join(userDir, "config"), systemConfig} {
			lines, err := readConfig(path, filepath.Dir(path), 0)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			config = append(config, lines)
		}
		return config, nil
	}
	lines, err := readConfig(ExpandHome(named), userDir, 0)
	return Config{lines}, err
}

func readConfig(path, includeDir string, depth int) ([]configLine, error) {
	if depth > maxIncludeDepth {
		return nil, fmt.Errorf("%s: Include is nested more than %d deep", path, maxIncludeDepth)
	}
	text, err := ReadFile(path)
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
		line := configLine{Directive: d}
		if d.Keyword == "include" {
			if line.included, err = readIncludes(d.Args, includeDir, depth+1); err != nil {
				return nil, err
			}
		}
		if d.Keyword != "" {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

func readIncludes(patterns []string, dir string, depth int) (Config, error) {
	var files Config
	for _, pattern := range patterns {
		if pattern = ExpandHome(pattern); !filepath.IsAbs(pattern) {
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
