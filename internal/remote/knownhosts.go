package remote

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"nodelift/internal/remote/sshconfig"
)

// knownHosts reads each known_hosts file once, and again when it changes. The library's own lookup is
// not used: it lacks OpenSSH's fallback to the name without a port, its * matches port 22 only, and
// it cannot learn a key.
type knownHosts struct {
	adding sync.Mutex
	mu     sync.Mutex
	files  map[string]knownHostsFile
}

type knownHostsFile struct {
	info    fs.FileInfo
	records []hostRecord
}

// hostRecord is one line of known_hosts.
type hostRecord struct {
	marker     string // "", "cert-authority" or "revoked"
	patterns   []string
	salt, hash []byte // of a hashed name
	key        ssh.PublicKey
	file       string
	line       int
}

func (r hostRecord) matches(name string) bool {
	if r.hash == nil {
		return sshconfig.Match(name, r.patterns)
	}
	mac := hmac.New(sha1.New, r.salt)
	mac.Write([]byte(name))
	return hmac.Equal(mac.Sum(nil), r.hash)
}

func (t *target) userKnownHosts() []string {
	return t.pathsOr("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
}

func (k *knownHosts) lookup(t *target) (hostRecords, error) {
	return k.lookupName(t, t.knownAs())
}

func (k *knownHosts) lookupName(t *target, name string) (hostRecords, error) {
	var found hostRecords
	global := t.pathsOr("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
	for _, path := range append(t.userKnownHosts(), global...) {
		records, err := k.read(path)
		if err != nil {
			return nil, configError("Make the file readable, or name another with -o UserKnownHostsFile.", "Known host keys cannot be read: %v.", err)
		}
		for _, record := range records {
			if record.matches(name) {
				found = append(found, record)
			}
		}
	}
	return found, nil
}

func (k *knownHosts) read(path string) ([]hostRecord, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if old, ok := k.files[path]; ok && old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime()) {
		return old.records, nil
	}
	text, err := sshconfig.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := knownHostsFile{info: info}
	for i, line := range strings.Split(string(text), "\n") {
		if record, ok := parseHostRecord(line); ok {
			record.file, record.line = path, i+1
			file.records = append(file.records, record)
		}
	}
	if k.files == nil {
		k.files = map[string]knownHostsFile{}
	}
	k.files[path] = file
	return file.records, nil
}

// parseHostRecord skips what it cannot read, as ssh does.
func parseHostRecord(line string) (r hostRecord, ok bool) {
	fields := strings.Fields(line)
	if len(fields) > 0 && strings.HasPrefix(fields[0], "@") {
		r.marker, fields = fields[0][1:], fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' {
		return r, false
	}
	blob, err := base64.StdEncoding.DecodeString(fields[2])
	if err == nil {
		r.key, err = ssh.ParsePublicKey(blob)
	}
	if hashed, ok := strings.CutPrefix(fields[0], "|1|"); ok {
		salt, hash, _ := strings.Cut(hashed, "|")
		r.salt, _ = base64.StdEncoding.DecodeString(salt)
		r.hash, _ = base64.StdEncoding.DecodeString(hash)
	} else {
		r.patterns = strings.Split(strings.ToLower(fields[0]), ",")
	}
	return r, err == nil
}

// add appends the host's key to the first of the user's files.
func (k *knownHosts) add(t *target, key ssh.PublicKey) error {
	paths, name := t.userKnownHosts(), t.knownAs()
	if len(paths) == 0 {
		return nil
	}
	// A name that is no plain word would be read back as a pattern, or as further lines.
	if t.options.Enabled("hashknownhosts", false) || !shellSafe.MatchString(t.keyName()) {
		name = knownhosts.HashHostname(name)
	}
	k.adding.Lock()
	defer k.adding.Unlock()
	if known, _ := k.lookup(t); known.has("", key) {
		return nil // another name for the same host got there first
	}
	if err := os.MkdirAll(filepath.Dir(paths[0]), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(paths[0], os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		last := make([]byte, 1)
		if _, err := file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			name = "\n" + name
		}
	}
	_, err = fmt.Fprintf(file, "%s %s", name, ssh.MarshalAuthorizedKey(key))
	return errors.Join(err, file.Close())
}
