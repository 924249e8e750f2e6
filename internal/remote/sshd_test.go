//go:build sshd && linux

package remote

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

func plainSSHD(t testing.TB, config ...string) *sshd {
	isolate(t)
	return startSSHD(t, newPrivateKey(), config...)
}

func wantRoot(t testing.TB, h *Host) {
	t.Helper()
	wantOutput(t, h, "id -un", "root\n")
}

func TestSSHDThirtyHostsBehindABastion(t *testing.T) {
	isolate(t)
	key := newPrivateKey()
	// The thirty hosts are one server, so its own MaxStartups drops handshakes too.
	bastion, nodes := startSSHD(t, key, "MaxStartups 10:30:100"), startSSHD(t, key, "MaxStartups 10:30:100")
	for i, option := range []string{
		fmt.Sprintf("ProxyJump=nl-plain@127.0.0.1:%d", bastion.port),
		fmt.Sprintf("ProxyCommand=ssh -F none -W %%h:%%p -q -i %s -p %d nl-plain@127.0.0.1", bastion.keyFile, bastion.port),
	} {
		eachHost(newPool(t, Options{}), nodes.as("root", "-o", option), 30, func(h *Host) { wantRoot(t, h) })
		wantCount(t, "logins to the bastion", countIn(bastion.log, "Accepted publickey"), i+1)
	}
	command := fmt.Sprintf("ProxyCommand=env %s", strings.Join(bastion.openSSH("nl-plain", "-W", "%h:%p").Args, " "))
	eachHost(newPool(t, Options{}), nodes.as("root", "-o", command), 12, func(h *Host) { wantRoot(t, h) })
	wantCount(t, "connections dropped by the bastion", countIn(bastion.log, "past MaxStartups"), 0)
}

func TestSSHDResetHandshakeIsRetried(t *testing.T) {
	s := plainSSHD(t, "MaxStartups 1")
	squatter := s.dial()
	_, _ = squatter.Read(make([]byte, 1))
	go func() {
		for countIn(s.log, "past MaxStartups") == 0 && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		squatter.Close()
	}()
	wantRoot(t, headless(t, s.as("root")))
	wantCount(t, "drops logged", min(countIn(s.log, "past MaxStartups"), 1), 1)
}

func TestSSHDAnyOneKeyTypeOnRecordWillDo(t *testing.T) {
	s := plainSSHD(t)
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		forgetHosts(t)
		addKnownHost(t, loopbackName(s.port), readPublicKey("/mnt/host_"+kind+".pub"))
		wantRoot(t, headless(t, s.as("root")))
	}
	forgetHosts(t)
	addKnownHost(t, loopbackName(s.port), newSigner().PublicKey())
	wantFailure(t, headless(t, s.as("root")), HostKey, "has changed", "line 1")

	forgetHosts(t)
	wantRoot(t, newPool(t, Options{Prompter: &operator{trusts: true}}).Host(s.as("root", "-o", "HashKnownHosts=yes")))
	if output, err := s.openSSH("root", "true").CombinedOutput(); err != nil {
		t.Errorf("ssh does not accept the saved key: %s", output)
	}
}

func TestSSHDApprovalThatOutlastsTheLoginGraceTime(t *testing.T) {
	s := plainSSHD(t, "LoginGraceTime 2")
	forgetHosts(t)
	o := &operator{trusts: true, think: 3 * time.Second}
	wantRoot(t, newPool(t, Options{Prompter: o}).Host(s.as("root")))
	wantCount(t, "questions", len(o.asked), 1)
}

func TestSSHDNamedKeyBehindEightOthers(t *testing.T) {
	isolate(t)
	key := newPrivateKey()
	s := startSSHD(t, key, "MaxAuthTries 6")
	startAgent(t, append(strangers(8), key)...)
	wantFailure(t, headless(t, loopback(s.port, "root", "")), Auth, "hung up", "--private-key")
	wantRoot(t, headless(t, loopback(s.port, "root", writeKey(t, key, "known only to the agent"))))
}

// This is a current sshd held to the algorithms of OpenSSH 6.6, not that release: it still announces
// the SHA-2 signatures that it has been told to refuse.
func TestSSHDWithOnlySHA1ForRSA(t *testing.T) {
	isolate(t)
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	s := startSSHD(t, key, "PubkeyAcceptedAlgorithms ssh-rsa", "HostKeyAlgorithms ssh-rsa",
		"KexAlgorithms curve25519-sha256@libssh.org,diffie-hellman-group14-sha1", "Ciphers aes128-ctr", "MACs hmac-sha1")
	addKnownHost(t, loopbackName(s.port), readPublicKey("/mnt/host_rsa.pub"))
	const option = "PubkeyAcceptedAlgorithms=ssh-rsa"
	wantFailure(t, headless(t, s.as("root")), Auth, "SHA-1", option)
	wantRoot(t, headless(t, s.as("root", "-o", option)))
	startAgent(t, key)
	wantRoot(t, headless(t, loopback(s.port, "root", "", "-o", option)))

	cbc := startSSHD(t, key, "Ciphers aes128-cbc")
	wantFailure(t, headless(t, cbc.as("root")), Config, "aes128-cbc", "Ciphers=+")
	wantRoot(t, headless(t, cbc.as("root", "-o", "Ciphers=+aes128-cbc")))
}

func TestSSHDStalledInKeyExchange(t *testing.T) {
	stalled := plainSSHD(t).as("root")
	stalled.Port, stalled.Timeout = relay(t, stalled.Port, func(received int) bool { return received > 0 }), time.Second
	wantFailure(t, headless(t, stalled), Unreachable, "did not finish the SSH handshake within 1s")
}

func TestSSHDSilentLink(t *testing.T) {
	wantSilenceNoticed(t, plainSSHD(t).as("nl-plain"), t.TempDir())
}

func TestSSHDSudoPassword(t *testing.T) {
	s := plainSSHD(t)
	for _, user := range []string{"nl-asks", "nl-ttyasks"} {
		settings := s.as(user)
		wantFailure(t, headless(t, settings), Privilege, "--ask-become-pass")

		o := &operator{secrets: []string{unixPassword}}
		eachHost(newPool(t, Options{Prompter: o}), settings, 3, func(h *Host) { wantRoot(t, h) })
		wantCount(t, "questions", len(o.asked), 1)

		settings.BecomePassword = unixPassword
		wantExactStreams(t, headless(t, settings))
		wantOutput(t, headless(t, settings), `cat /proc/[0-9]*/cmdline /var/log/sudo | grep -ac "pass w[']rd"`, "0\n")

		settings.BecomePassword = "guess of " + user
		h := headless(t, settings)
		concurrently(3, func() { wantFailure(t, h, Privilege, "refused the password") })
		wantCount(t, "tries seen by PAM", countIn("/var/log/tries", settings.BecomePassword), 1)
	}
	denied := s.as("nl-denied")
	denied.BecomePassword = unixPassword
	wantFailure(t, headless(t, denied), Privilege, "not in the sudoers file")
}

func TestSSHDRequireTTY(t *testing.T) {
	s := plainSSHD(t)
	if output, _ := s.openSSH("nl-tty", "sudo -n true").CombinedOutput(); !wantsTerminal(string(output)) {
		t.Fatalf("sudo does not insist on a terminal: %s", output)
	}
	h := headless(t, s.as("nl-tty"))
	wantRoot(t, h)
	wantExactStreams(t, h)
}

func TestSSHDDetachedChildSurvives(t *testing.T) {
	s := plainSSHD(t)
	for _, user := range []string{"root", "nl-plain", "nl-tty"} {
		dir, p := t.TempDir(), newPool(t, Options{})
		for i := range 10 {
			wantOutput(t, p.Host(s.as(user)), fmt.Sprintf("setsid sh -c 'until test -e %[1]s/go; do sleep 0.1; done; touch %[1]s/%[2]d' </dev/null >/dev/null 2>&1 &", dir, i), "")
		}
		p.Close()
		write(t, dir+"/go", "", 0o600)
		for i := range 10 {
			awaitFile(t, fmt.Sprint(dir, "/", i))
		}
	}
}

func TestSSHDBannersAndLoginShells(t *testing.T) {
	s := plainSSHD(t, "Banner "+write(t, "/mnt/banner", "Authorised use only\n", 0o644))
	if output, _ := s.openSSH("nl-noisy", "true").Output(); string(output) != "WelcomeGoodbye\n" {
		t.Fatalf("the profile printed %q", output)
	}
	for _, user := range []string{"nl-noisy", "nl-tcsh", "nl-fish"} {
		wantExactStreams(t, headless(t, s.as(user)))
		other := s.as(user)
		other.Become, other.BecomeUser, other.BecomeFlags = true, "nl-plain", []string{"-i"}
		wantOutput(t, headless(t, other), "id -un; command -v useradd", "nl-plain\n/usr/sbin/useradd\n")
	}
}

func TestSSHDFrenchLocale(t *testing.T) {
	s := plainSSHD(t)
	if output, _ := s.openSSH("nl-french", "sudo -n true").CombinedOutput(); !strings.Contains(string(output), "mot de passe") {
		t.Fatalf("sudo does not speak French: %s", output)
	}
	h := newPool(t, Options{Prompter: &operator{secrets: []string{unixPassword}}}).Host(s.as("nl-french"))
	wantOutput(t, h, "date -u -d 2020-02-01 +%B; cat /missing 2>&1", "February\ncat: /missing: No such file or directory\n")
}

func TestSSHDPasswordLogins(t *testing.T) {
	for _, methods := range []string{"password", "keyboard-interactive", "publickey,keyboard-interactive", "password keyboard-interactive"} {
		s := plainSSHD(t, "AuthenticationMethods "+methods)
		settings := s.as("nl-plain")
		wantFailure(t, headless(t, settings), Auth, "--ask-pass")
		settings.Password = unixPassword
		wantRoot(t, headless(t, settings))

		settings.Password = "guess"
		before := countIn("/var/log/tries", "guess")
		h := headless(t, settings)
		wantFailure(t, h, Auth, "refused the password")
		wantFailure(t, h, Auth, "refused the password")
		wantCount(t, methods+": tries seen by PAM", countIn("/var/log/tries", "guess")-before, 1)
	}
}

func TestSSHDBootingHostIsWorthRetrying(t *testing.T) {
	s := plainSSHD(t)
	byPassword := loopback(s.port, "nl-plain", "")
	byPassword.Password = unixPassword
	for _, h := range []*Host{headless(t, s.as("nl-plain")), headless(t, byPassword)} {
		write(t, "/run/nologin", "System is booting up. Unprivileged users are not permitted to log in yet.\n", 0o644)
		wantFailure(t, h, Unreachable, "booting up")
		os.Remove("/run/nologin")
		wantRoot(t, h)
	}
}

// On RHEL, /bin/sh is bash.
func TestSSHDWithBashAsSh(t *testing.T) {
	s := plainSSHD(t)
	if err := syscall.Mount("/bin/bash", "/bin/sh", "", syscall.MS_BIND, ""); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Unmount("/bin/sh", syscall.MNT_DETACH) }()
	for _, user := range []string{"nl-plain", "nl-tty"} {
		h := headless(t, s.as(user))
		wantOutput(t, h, "echo ${BASH_VERSION:+bash}", "bash\n")
		wantExactStreams(t, h)
	}
}

func TestSSHDUserCertificate(t *testing.T) {
	authority, key := newSigner(), newPrivateKey()
	s := plainSSHD(t, "TrustedUserCAKeys "+write(t, "/mnt/authority", string(ssh.MarshalAuthorizedKey(authority.PublicKey())), 0o644))
	path := writeKey(t, key, "")
	write(t, path+"-cert.pub", string(ssh.MarshalAuthorizedKey(certify(authority, publicOf(key), ssh.UserCert, "root"))), 0o600)
	wantRoot(t, headless(t, loopback(s.port, "root", path)))
}

func TestSSHDSessionsAndTunnels(t *testing.T) {
	s := plainSSHD(t, "MaxSessions 2")
	h := headless(t, s.as("nl-plain"))
	concurrently(15, func() { wantRoot(t, h) })
	wantTunnel(t, h)
	wantCount(t, "logins", countIn(s.log, "Accepted publickey"), 1)

	// Abandoned scripts keep their sessions, which must not lock later ones out.
	for range 3 {
		dir := t.TempDir()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			awaitFile(t, dir+"/started")
			cancel()
		}()
		_, _ = h.Run(ctx, held(dir))
	}
	wantRoot(t, h)

	_, err := headless(t, plainSSHD(t, "AllowTcpForwarding no").as("root")).Dial(t.Context(), "tcp", net.JoinHostPort("127.0.0.1", fmt.Sprint(s.port)))
	wantError(t, err, Config, "AllowTcpForwarding")
}

// BenchmarkFirstContact logs in to 27 hosts and runs one command under sudo on each.
func BenchmarkFirstContact(b *testing.B) {
	s := plainSSHD(b, "MaxStartups 200")
	b.Run("pool", func(b *testing.B) {
		for b.Loop() {
			p := NewPool(Options{})
			eachHost(p, s.as("nl-plain"), 27, func(h *Host) { wantRoot(b, h) })
			p.Close()
		}
	})
	b.Run("ssh", func(b *testing.B) {
		for b.Loop() {
			concurrently(27, func() {
				// OpenSSH's default key exchange is far slower than the one the pool uses with it.
				cmd := s.openSSH("nl-plain", "-o", "KexAlgorithms=curve25519-sha256", "sudo -n id -un")
				if output, err := cmd.CombinedOutput(); err != nil {
					b.Errorf("%v: %s", err, output)
				}
			})
		}
	})
}

// BenchmarkThousandHosts visits 1,000 hosts with 1,024 open files allowed.
func BenchmarkThousandHosts(b *testing.B) {
	s := plainSSHD(b, "MaxStartups 200")
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 1024, Max: 1024}); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		p := NewPool(Options{})
		eachHost(p, s.as("root"), 1000, func(h *Host) { wantLogin(b, h) })
		p.Close()
	}
}
