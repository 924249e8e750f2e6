package remote

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"nodelift/internal/remote/sshconfig"
)

func forgetHosts(t testing.TB) { write(t, knownHostsPath(), "", 0o600) }

func TestUnknownHostKey(t *testing.T) {
	for _, hashed := range []string{"HashKnownHosts=no", "HashKnownHosts=yes"} {
		isolate(t)
		s := newServer(t)
		write(t, knownHostsPath(), "# no final newline", 0o600)
		wantFailure(t, headless(t, s.settings()), HostKey, ssh.FingerprintSHA256(s.hostKey.PublicKey()), "accept-new")
		wantFailure(t, newPool(t, Options{Prompter: &operator{}}).Host(s.settings()), HostKey)

		o := &operator{trusts: true}
		p := newPool(t, Options{Prompter: o})
		wantFailure(t, p.Host(s.settings("-o", "StrictHostKeyChecking=yes")), HostKey)
		wantFailure(t, p.Host(s.settings("-o", "BatchMode=yes")), HostKey)
		eachHost(p, s.settings("-o", hashed), 5, func(h *Host) { wantLogin(t, h) })
		wantCount(t, "questions", len(o.asked), 1)
		wantLogin(t, headless(t, s.settings()))
		saved := string(must(os.ReadFile(knownHostsPath())))
		if strings.Contains(saved, "127.0.0.1") != (hashed == "HashKnownHosts=no") || strings.Count(saved, "ssh-ed25519") != 1 {
			t.Errorf("with %s, known_hosts holds %q", hashed, saved)
		}
	}
}

func TestARefusedKeyIsAskedAboutAgainOnlyOnRequest(t *testing.T) {
	isolate(t)
	s, o := newServer(t), &operator{}
	forgetHosts(t)
	p := newPool(t, Options{Prompter: o})
	h := p.Host(s.settings())
	wantFailure(t, h, HostKey)
	o.trusts = true
	wantFailure(t, h, HostKey)
	p.AskAgain()
	wantLogin(t, h)
	wantCount(t, "questions", len(o.asked), 2)
}

func TestAcceptNew(t *testing.T) {
	isolate(t)
	s := newServer(t)
	os.RemoveAll(sshconfig.ExpandHome("~/.ssh"))
	wantLogin(t, headless(t, s.settings("-o", "StrictHostKeyChecking=accept-new")))
	wantLogin(t, headless(t, s.settings()))
}

func TestChangedHostKey(t *testing.T) {
	isolate(t)
	var tries atomic.Int32
	s, old := passwordServer(t, &tries), newSigner().PublicKey()
	write(t, knownHostsPath(), "# comment\r\n", 0o600)
	addKnownHost(t, loopbackName(s.port), old)
	o := &operator{trusts: true}
	h := newPool(t, Options{Prompter: o}).Host(s.settings("-o", "StrictHostKeyChecking=accept-new"))
	wantFailure(t, h, HostKey, "has changed", ssh.FingerprintSHA256(old), ssh.FingerprintSHA256(s.hostKey.PublicKey()), knownHostsPath()+" line 2", "ssh-keygen")
	wantCount(t, "questions", len(o.asked), 0)

	unchecked := s.settings()
	unchecked.HostKeyChecking = false
	lax := headless(t, unchecked)
	wantLogin(t, lax)
	if got := strings.Join(lax.Warnings(), ""); !strings.Contains(got, "checking is off") || !strings.Contains(got, "differs") {
		t.Errorf("warnings: %q", got)
	}
	unchecked.PrivateKeyFile, unchecked.Password = "", "secret"
	wantFailure(t, headless(t, unchecked), Auth, "No password is sent")
	wantCount(t, "passwords sent", tries.Load(), 0)

	forgetHosts(t)
	wantLogin(t, h)
}

func TestKnownHostsLines(t *testing.T) {
	isolate(t)
	authority := newSigner()
	ecdsaKey := must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	s := newServer(t, func(s *server) {
		s.config.AddHostKey(ecdsaKey)
		s.config.AddHostKey(must(ssh.NewCertSigner(certify(authority, s.hostKey.PublicKey(), ssh.HostCert, "127.0.0.1"), s.hostKey)))
	})
	line := func(key ssh.Signer) string {
		return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key.PublicKey())))
	}
	fill := strings.NewReplacer("NAME", loopbackName(s.port), "HASH", knownhosts.HashHostname(loopbackName(s.port)),
		"KEY", line(s.hostKey), "ECDSA", line(ecdsaKey), "AUTHORITY", line(authority), "OTHER", line(newSigner()))
	for _, c := range []struct {
		lines, option string
		trusted       bool
	}{
		{lines: "NAME ECDSA", trusted: true},
		{lines: "\ufeffHASH\tKEY a long comment\r\n", trusted: true},
		{lines: "garbage\nx ssh-rsa !!\n|1|bad KEY\nNAME OTHER\nother,NAME KEY", trusted: true},
		{lines: "127.0.0.1 KEY", trusted: true},
		{lines: "127.0.0.1 ECDSA", trusted: false},
		{lines: "[127.0.0.?]:* KEY", trusted: true},
		{lines: "alias KEY", option: "HostKeyAlias=Alias", trusted: true},
		{lines: "@cert-authority * AUTHORITY", trusted: true},
		{lines: "@cert-authority * OTHER\nNAME KEY", trusted: true},
		{lines: "@cert-authority * AUTHORITY", option: "HostKeyAlias=other"},
		{lines: "@cert-authority * AUTHORITY\n@revoked * AUTHORITY"},
		{lines: "@cert-authority * KEY"},
		{lines: "*,!*127.0.0.1* KEY"},
		{lines: "127.0.0.1 KEY\nNAME OTHER"},
		{lines: "NAME KEY\n@revoked * KEY", option: "StrictHostKeyChecking=no"},
		{lines: "NAME KEY", option: "UserKnownHostsFile=/dev/null"},
	} {
		write(t, knownHostsPath(), fill.Replace(c.lines), 0o600)
		if _, err := headless(t, s.settings("-o", c.option)).Run(t.Context(), ""); c.trusted && err != nil || !c.trusted && !isKind(err, HostKey) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAlgorithmGapNamesItsOption(t *testing.T) {
	isolate(t)
	s := newServer(t, func(s *server) { s.config.KeyExchanges = []string{ssh.InsecureKeyExchangeDH1SHA1} })
	wantFailure(t, headless(t, s.settings()), Config, "KexAlgorithms=+", ssh.InsecureKeyExchangeDH1SHA1)
	wantLogin(t, headless(t, s.settings("-o", "KexAlgorithms=+"+ssh.InsecureKeyExchangeDH1SHA1)))
	wantFailure(t, headless(t, newServer(t).settings("-o", "Ciphers=-*")), Config, "Ciphers=+")
	wantFailure(t, headless(t, newServer(t).settings("-o", "HostKeyAlgorithms=sk-*")), Config, "HostKeyAlgorithms")
}

func TestConnectionOutlivesRekeying(t *testing.T) {
	isolate(t)
	s := newServer(t, func(s *server) { s.config.RekeyThreshold = 256 << 10 })
	wantExactStreams(t, headless(t, s.settings()))
}
