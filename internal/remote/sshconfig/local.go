package sshconfig

import (
	"bytes"
	"os"
	"os/user"
	"strings"
)

// ReadFile reads one of OpenSSH's files, less the byte order mark that an editor may have given it.
func ReadFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// ExpandHome resolves a leading ~ or ~user.
func ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, _, _ := strings.Cut(rest, "/")
	if home := os.Getenv("HOME"); name == "" && home != "" {
		return home + rest
	}
	owner, err := user.Current()
	if name != "" {
		owner, err = user.Lookup(name)
	}
	if err != nil {
		return path
	}
	return owner.HomeDir + rest[len(name):]
}

// LocalUser is the name of the user who runs this program.
func LocalUser() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return os.Getenv("USER")
}
