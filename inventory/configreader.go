package inventory

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/ini.v1"

	"nodelift/inventory/internal/home"
)

// configReader looks values up in ansible.cfg and the environment, keeping the first fault.
type configReader struct {
	path string
	file *ini.File
	err  error
}

// setting is one value. The zero setting is unset.
type setting struct {
	text  string
	where string // for messages
	dir   string // what a relative path starts from
}

// Python's configparser starts an inline comment only at a semicolon after white space.
var inlineComment = regexp.MustCompile(`(?m)(^|[ \t]);.*$|^[ \t]*#.*$`)

func readConfigFile(path string) (*configReader, error) {
	if path == "" {
		return &configReader{file: ini.Empty()}, nil
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parseConfigFile(path, text)
}

func parseConfigFile(path, text string) (*configReader, error) {
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, IgnoreInlineComment: true, IgnoreContinuation: true,
		PreserveSurroundedQuote: true, AllowPythonMultilineValues: true,
	}, []byte(unindentKeys(inlineComment.ReplaceAllString(text, ""))))
	if err != nil {
		// The library gives no line number, but quotes the line, which may hold a secret.
		_, line, _ := strings.Cut(err.Error(), ": ")
		before, _, _ := strings.Cut(text, strings.TrimSpace(line))
		return nil, origin{path, 1 + strings.Count(before, "\n")}.errorf("the line is neither [section] nor key = value")
	}
	return &configReader{path: path, file: file}, nil
}

// unindentKeys makes ini.v1 agree with configparser, for which a line continues
// a value only if it is indented further than the value's key.
func unindentKeys(text string) string {
	var out strings.Builder
	keyIndent := len(text)
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " \t")
		switch indent := len(line) - len(content); {
		case strings.TrimSpace(content) == "":
		case indent > keyIndent:
			out.WriteString(line)
		default:
			if keyIndent = indent; content[0] == '[' {
				keyIndent = len(text)
			}
			out.WriteString(content)
		}
	}
	return out.String()
}

func (s *configReader) env(suffix string) setting {
	name := "ANSIBLE_" + suffix
	if text := os.Getenv(name); text != "" {
		return setting{text: text, where: name}
	}
	return setting{}
}

func (s *configReader) key(section, name string) setting {
	key, err := s.file.Section(section).GetKey(name)
	if err != nil || strings.TrimSpace(key.Value()) == "" {
		return setting{}
	}
	return setting{
		text:  unquote(strings.TrimSpace(key.Value())),
		where: fmt.Sprintf("%s: [%s] %s", s.path, section, name),
		dir:   filepath.Dir(s.path),
	}
}

func (s *configReader) get(envSuffix, section, name string) setting {
	return cmp.Or(s.env(envSuffix), s.key(section, name))
}

func (s *configReader) number(value setting) int {
	n, err := strconv.ParseUint(cmp.Or(value.text, "0"), 10, 16)
	if err != nil {
		s.err = cmp.Or(s.err, fmt.Errorf("%s: %q is not a number from 0 to 65535", value.where, value.text))
	}
	return int(n)
}

func (s *configReader) truth(value setting, fallback bool) bool {
	if value.text == "" {
		return fallback
	}
	// Ansible takes any unknown word as false, so "False # why" works there.
	word, _, _ := strings.Cut(value.text, "#")
	truth, ok := truthWord(word)
	if !ok {
		s.err = cmp.Or(s.err, fmt.Errorf("%s: %q is neither true nor false", value.where, value.text))
	}
	return truth
}

func (v setting) path() string {
	path := home.Expand(os.ExpandEnv(v.text))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.dir, path)
}

func (v setting) paths() (paths []string) {
	for _, item := range splitList(v.text) {
		paths = append(paths, setting{text: item, dir: v.dir}.path())
	}
	return paths
}
