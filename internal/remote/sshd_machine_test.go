//go:build sshd && linux

package remote

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"nodelift/inventory"
)

const (
	outerNamespace = "NODELIFT_TEST_OUTER_NAMESPACE"
	unixPassword   = "pass w'rd $1"
)

// prepareMachine makes the accounts and sudo rules, on a private copy of /etc.
const prepareMachine = `set -eu
mount -t proc proc /proc
mount -t tmpfs -o mode=755 tmpfs /mnt
cp -a /etc /mnt/etc
mount --bind /mnt/etc /etc
for dir in /run /var/log /usr/lib/locale; do mount -t tmpfs -o mode=755 tmpfs $dir; done
mkdir /run/sshd /mnt/root
localedef -i fr_FR -f UTF-8 fr_FR.UTF-8 &
sed -i 's|^\(root:[^:]*:0:0:[^:]*\):[^:]*:|\1:/mnt/root:|' /etc/passwd
id sshd >/dev/null 2>&1 || useradd -r -l sshd
for user in plain asks tty ttyasks denied noisy french; do useradd -l -m -b /mnt -s /bin/bash nl-$user; done
for shell in tcsh fish; do useradd -l -m -b /mnt -s "$(command -v $shell)" nl-$shell; done
for user in plain asks ttyasks french denied; do echo "nl-$user:$PASSWORD"; done | chpasswd -c SHA512
cat >/etc/sudoers <<'END'
Defaults env_reset, use_pty, !fqdn, !lecture, timestamp_timeout=0, logfile=/var/log/sudo, secure_path=/usr/bin:/bin
Defaults:nl-tty,nl-ttyasks requiretty
nl-plain,nl-tty,nl-noisy,nl-tcsh,nl-fish ALL=(ALL) NOPASSWD: ALL
nl-asks,nl-ttyasks,nl-french ALL=(ALL) ALL
END
chmod 440 /etc/sudoers
cat >/etc/pam.d/sshd <<'END'
auth required pam_unix.so nodelay
auth optional pam_exec.so quiet expose_authtok log=/var/log/tries /bin/cat
account required pam_nologin.so
account required pam_unix.so
session required pam_permit.so
END
cp /etc/pam.d/sshd /etc/pam.d/sudo
cp /etc/pam.d/sshd /etc/pam.d/sudo-i
echo 'printf "Welcome"; echo "quota exceeded" >&2; trap "echo Goodbye" EXIT' >/mnt/nl-noisy/.bashrc
echo 'export LANG=fr_FR.UTF-8 LANGUAGE=fr LC_ALL=fr_FR.UTF-8' >/mnt/nl-french/.bashrc
for type in ed25519 ecdsa rsa; do ssh-keygen -q -N '' -t $type -f /mnt/host_$type; done
wait $!
`

// TestMain runs the tests again in mount and PID namespaces of their own. The accounts, sudoers and
// PAM files made there are not this machine's, and no server outlives the tests.
func TestMain(m *testing.M) {
	here := must(os.Readlink("/proc/self/ns/mnt"))
	if outer := os.Getenv(outerNamespace); outer == "" || outer == here || os.Getpid() != 1 {
		cmd := exec.Command(must(os.Executable()), os.Args[1:]...)
		cmd.Env = append(os.Environ(), outerNamespace+"="+here)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
		if err := cmd.Run(); err != nil {
			fmt.Fprintln(os.Stderr, "the sshd tests (which need root and the packages in packages.txt) failed:", err)
			os.Exit(1)
		}
		return
	}
	prepare := exec.Command("/bin/sh", "-c", prepareMachine)
	prepare.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "PASSWORD=" + unixPassword}
	if output, err := prepare.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "preparing accounts: %v\n%s", err, output)
		os.Exit(1)
	}
	m.Run()
}

// sshd is a real OpenSSH server on loopback.
type sshd struct {
	port    int
	keyFile string
	log     string
}

// startSSHD starts a server that accepts key for every user. Only its ed25519 key is put in known_hosts.
func startSSHD(t testing.TB, key any, config ...string) *sshd {
	dir := must(os.MkdirTemp("/mnt", "sshd"))
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	s := &sshd{port: closedPort(), keyFile: writeKey(t, key, ""), log: dir + "/log"}
	config = append(config, fmt.Sprint("ListenAddress 127.0.0.1:", s.port), "UsePAM yes", "PidFile none", "PermitRootLogin yes",
		"HostKey /mnt/host_ecdsa", "HostKey /mnt/host_rsa", "HostKey /mnt/host_ed25519", "LogLevel VERBOSE", "StrictModes no",
		"AuthorizedKeysFile "+write(t, dir+"/keys", string(ssh.MarshalAuthorizedKey(publicOf(key))), 0o644))
	cmd := exec.Command("/usr/sbin/sshd", "-D", "-E", s.log, "-f", write(t, dir+"/config", strings.Join(config, "\n"), 0o644))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(20 * time.Second); countIn(s.log, "Server listening") == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("sshd did not start: %s", must(os.ReadFile(s.log)))
		}
	}
	addKnownHost(t, loopbackName(s.port), readPublicKey("/mnt/host_ed25519.pub"))
	return s
}

func (s *sshd) as(user string, args ...string) inventory.Connection {
	return loopback(s.port, user, s.keyFile, args...)
}

// openSSH is the ssh program's command for this server.
func (s *sshd) openSSH(user string, args ...string) *exec.Cmd {
	return exec.Command("ssh", append([]string{"-F", "none", "-o", "BatchMode=yes", "-o", "UserKnownHostsFile=" + knownHostsPath(),
		"-i", s.keyFile, "-p", fmt.Sprint(s.port), user + "@127.0.0.1"}, args...)...)
}

func (s *sshd) dial() net.Conn { return must(net.Dial("tcp", fmt.Sprint("127.0.0.1:", s.port))) }

func countIn(path, text string) int {
	content, _ := os.ReadFile(path)
	return strings.Count(string(content), text)
}
