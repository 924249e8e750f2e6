package remote

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"nodelift/internal/remote/sshconfig"
)

func TestAgentKey(t *testing.T) {
	isolate(t)
	key := newPrivateKey()
	s := newServer(t, func(s *server) { s.accept(publicOf(key)) })
	startAgent(t, newPrivateKey(), key)
	h := headless(t, loopback(s.port, "root", ""))
	wantLogin(t, h)
	wantCount(t, "warnings", len(h.Warnings()), 0)
	wantFailure(t, headless(t, loopback(s.port, "root", "", "-o", "IdentitiesOnly=yes")), Auth, "--private-key")

	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
	h = headless(t, loopback(s.port, "root", ""))
	wantLogin(t, h)
	if got := strings.Join(h.Warnings(), ""); !strings.Contains(got, "forwarded") {
		t.Errorf("warnings with a forwarded agent: %q", got)
	}
}

func TestNamedKeyGoesBeforeAFullAgent(t *testing.T) {
	isolate(t)
	var offers atomic.Int32
	s := newServer(t, func(s *server) {
		check := s.config.PublicKeyCallback
		s.config.PublicKeyCallback = func(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			offers.Add(1)
			return check(c, key)
		}
	})
	startAgent(t, strangers(8)...)
	wantLogin(t, headless(t, s.settings()))
	wantCount(t, "keys offered", offers.Load(), 1)
}

func TestDefaultKeySavedByAWindowsEditor(t *testing.T) {
	isolate(t)
	s := newServer(t)
	write(t, sshconfig.ExpandHome("~/.ssh/id_ed25519"), "\ufeff"+strings.ReplaceAll(string(must(os.ReadFile(s.keyFile))), "\n", "\r\n"), 0o600)
	wantLogin(t, headless(t, loopback(s.port, "root", "")))
}

func TestMissingKeyIsNamed(t *testing.T) {
	isolate(t)
	wantFailure(t, headless(t, loopback(newServer(t).port, "root", "/no/such/key")), Auth, "/no/such/key", "no such file")
}

func TestEncryptedKey(t *testing.T) {
	isolate(t)
	key := newPrivateKey()
	s := newServer(t, func(s *server) { s.accept(publicOf(key)) })
	settings := loopback(s.port, "root", writeKey(t, key, "right"))
	wantFailure(t, headless(t, settings), Auth, "passphrase", "ssh-add")

	o := &operator{secrets: []string{"wrong", "right"}}
	p := newPool(t, Options{Prompter: o})
	eachHost(p, settings, 5, func(h *Host) { wantLogin(t, h) })
	p.StopPrompting()
	s.dropAll()
	eachHost(p, settings, 5, func(h *Host) { wantLogin(t, h) })
	wantCount(t, "questions", len(o.asked), 2)

	o = &operator{}
	other := newServer(t)
	wantLogin(t, newPool(t, Options{Prompter: o}).Host(loopback(other.port, "root", settings.PrivateKeyFile, "-i", other.keyFile)))
	startAgent(t, key)
	wantLogin(t, newPool(t, Options{Prompter: o}).Host(settings))
	wantCount(t, "questions about a key that is refused, or in the agent", len(o.asked), 0)
}

func certify(authority ssh.Signer, key ssh.PublicKey, kind uint32, name string) *ssh.Certificate {
	cert := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{name}, ValidBefore: ssh.CertTimeInfinity}
	return must(cert, cert.SignCert(rand.Reader, authority))
}

func TestUserCertificate(t *testing.T) {
	isolate(t)
	authority, key := newSigner(), newPrivateKey()
	checker := ssh.CertChecker{IsUserAuthority: func(key ssh.PublicKey) bool { return sameKey(key, authority.PublicKey()) }}
	s := newServer(t, func(s *server) { s.config.PublicKeyCallback = checker.Authenticate })
	path, cert := writeKey(t, key, ""), string(ssh.MarshalAuthorizedKey(certify(authority, publicOf(key), ssh.UserCert, "root")))
	wantFailure(t, headless(t, loopback(s.port, "root", path)), Auth)

	startAgent(t, key)
	wantLogin(t, headless(t, loopback(s.port, "root", "", "-o", "CertificateFile="+write(t, t.TempDir()+"/cert", cert, 0o600))))
	write(t, path+"-cert.pub", cert, 0o600)
	wantLogin(t, headless(t, loopback(s.port, "root", path)))
}

// passwordServer takes "secret", by either method, after the given keyboard-interactive questions.
func passwordServer(t *testing.T, tries *atomic.Int32, questions ...string) *server {
	check := func(answer string) error {
		if tries.Add(1); answer != "secret" {
			return errors.New("wrong")
		}
		return nil
	}
	return newServer(t, func(s *server) {
		s.config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return nil, check(string(password))
		}
		if questions != nil {
			s.config.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
				answers, err := ask("", "", questions, make([]bool, len(questions)))
				if err != nil {
					return nil, err
				}
				return nil, check(strings.Join(answers, ""))
			}
		}
	})
}

func TestPasswords(t *testing.T) {
	for _, questions := range [][]string{nil, {"Password: "}} {
		isolate(t)
		var tries atomic.Int32
		settings := loopback(passwordServer(t, &tries, questions...).port, "root", "")
		wantFailure(t, headless(t, settings), Auth, "--ask-pass", "--connection-password-file")

		settings.Password = "guess"
		h := headless(t, settings)
		wantFailure(t, h, Auth, "refused the password")
		wantFailure(t, h, Auth, "refused the password")
		wantCount(t, "passwords sent", tries.Load(), 1)

		settings.Password = ""
		o := &operator{secrets: []string{"secret"}}
		eachHost(newPool(t, Options{Prompter: o}), settings, 5, func(h *Host) { wantLogin(t, h) })
		wantCount(t, "questions", len(o.asked), 1)

		o = &operator{}
		eachHost(newPool(t, Options{Prompter: o}), settings, 5, func(h *Host) { wantFailure(t, h, Auth) })
		wantCount(t, "questions after one was dismissed", len(o.asked), 1)
	}
}

func TestMistypedPasswordIsNotSentToEveryHost(t *testing.T) {
	isolate(t)
	var tries atomic.Int32
	settings := loopback(passwordServer(t, &tries, "Password: ").port, "root", "")
	settings.Password = "guess"
	eachHost(newPool(t, Options{}), settings, 6, func(h *Host) { wantFailure(t, h, Auth, "refused the password") })
	wantCount(t, "tries", tries.Load(), 2)
}

func TestOneHostWithAnotherPasswordDoesNotStopTheRest(t *testing.T) {
	isolate(t)
	odd := newServer(t, func(s *server) {
		s.config.PasswordCallback = func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) { return nil, errors.New("wrong") }
	})
	p, settings := newPool(t, Options{}), loopback(odd.port, "root", "")
	settings.Password = "secret"
	wantFailure(t, p.Host(settings), Auth, "refused the password")
	settings.Port = passwordServer(t, new(atomic.Int32)).port
	eachHost(p, settings, 6, func(h *Host) { wantLogin(t, h) })
}

func TestSecondFactorIsAskedForAndNotTimed(t *testing.T) {
	isolate(t)
	settings := loopback(passwordServer(t, new(atomic.Int32), "Password: ", "Verification code: ").port, "root", "")
	settings.Password = "sec"
	wantFailure(t, headless(t, settings), Auth, "Verification code")
	settings.Timeout = 250 * time.Millisecond
	wantLogin(t, newPool(t, Options{Prompter: &operator{secrets: []string{"ret"}, think: (loginPatience + 1) * settings.Timeout}}).Host(settings))
}

func TestKeysWithAByteOrderMark(t *testing.T) {
	isolate(t)
	key := newPrivateKey()
	s := newServer(t, func(s *server) { s.accept(publicOf(key)) })
	for _, passphrase := range []string{"", "right"} {
		path := writeKey(t, key, passphrase)
		write(t, path, "\ufeff"+string(must(os.ReadFile(path))), 0o600)
		wantLogin(t, newPool(t, Options{Prompter: &operator{secrets: []string{passphrase}}}).Host(loopback(s.port, "root", path)))
	}
}
