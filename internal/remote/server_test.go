package remote

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

// server is an SSH server on loopback that runs commands with this machine's /bin/sh.
type server struct {
	config      ssh.ServerConfig
	hostKey     ssh.Signer
	keyFile     string // a client key that it accepts
	port        int
	profile     string // runs before each command
	maxSessions int32
	dropFirst   int32 // connections closed unanswered

	accepted, logins, sessions, mostSessions atomic.Int32

	mu       sync.Mutex
	conns    []net.Conn
	commands []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, path, text string, mode os.FileMode) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
	return path
}

func newPrivateKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func newSigner() ssh.Signer { return must(ssh.NewSignerFromKey(newPrivateKey())) }

func writeKey(t testing.TB, key any, passphrase string) string {
	block := must(ssh.MarshalPrivateKey(key, ""))
	if passphrase != "" {
		block = must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))
	}
	return write(t, filepath.Join(t.TempDir(), "key"), string(pem.EncodeToMemory(block)), 0o600)
}

func publicOf(key any) ssh.PublicKey { return must(ssh.NewSignerFromKey(key)).PublicKey() }

// isolate keeps the developer's own keys, agent and known hosts out of a test.
func isolate(t testing.TB) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SHELL", "/bin/sh")
	for _, name := range []string{"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_CONNECTION"} {
		t.Setenv(name, "")
	}
}

func knownHostsPath() string { return sshconfig.ExpandHome("~/.ssh/known_hosts") }

func addKnownHost(t testing.TB, name string, key ssh.PublicKey) {
	old, _ := os.ReadFile(knownHostsPath())
	write(t, knownHostsPath(), fmt.Sprintf("%s%s %s", old, name, ssh.MarshalAuthorizedKey(key)), 0o600)
}

func loopbackName(port int) string { return fmt.Sprintf("[127.0.0.1]:%d", port) }

func listen(t testing.TB, serve func(net.Conn)) int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// newServer starts a server whose key is in known_hosts. Call isolate first.
func newServer(t testing.TB, changes ...func(*server)) *server {
	key := newPrivateKey()
	s := &server{hostKey: newSigner(), keyFile: writeKey(t, key, ""), maxSessions: 10}
	s.accept(publicOf(key))
	s.config.AddHostKey(s.hostKey)
	for _, change := range changes {
		change(s)
	}
	s.port = listen(t, s.serve)
	t.Cleanup(s.dropAll)
	addKnownHost(t, loopbackName(s.port), s.hostKey.PublicKey())
	return s
}

func (s *server) accept(key ssh.PublicKey) {
	s.config.PublicKeyCallback = func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !sameKey(offered, key) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}
}

func (s *server) settings(args ...string) inventory.Connection {
	return loopback(s.port, "root", s.keyFile, args...)
}

func loopback(port int, user, keyFile string, args ...string) inventory.Connection {
	return inventory.Connection{Name: "node", Address: "127.0.0.1", Port: port, User: user, PrivateKeyFile: keyFile,
		HostKeyChecking: true, Timeout: 10 * time.Second, SSHArgs: append([]string{"-F", "none"}, args...)}
}

func (s *server) dropAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

func (s *server) serve(conn net.Conn) {
	defer conn.Close()
	if s.accepted.Add(1) <= s.dropFirst {
		return
	}
	s.mu.Lock()
	s.conns = append(s.conns, conn)
	s.mu.Unlock()
	_, channels, requests, err := ssh.NewServerConn(conn, &s.config)
	if err != nil {
		return
	}
	s.logins.Add(1)
	go ssh.DiscardRequests(requests)
	var open atomic.Int32
	for request := range channels {
		switch {
		case request.ChannelType() == "direct-tcpip":
			go forward(request)
		case open.Load() >= s.maxSessions:
			_ = request.Reject(ssh.Prohibited, "open failed")
		default:
			s.sessions.Add(1)
			s.mostSessions.Store(max(s.mostSessions.Load(), open.Add(1)))
			go func() {
				defer open.Add(-1)
				s.session(request)
			}()
		}
	}
}

func forward(request ssh.NewChannel) {
	var to struct {
		Host     string
		Port     uint32
		From     string
		FromPort uint32
	}
	if ssh.Unmarshal(request.ExtraData(), &to) != nil || to.Host != "127.0.0.1" {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	if channel, requests, err := request.Accept(); err == nil {
		go ssh.DiscardRequests(requests)
		splice(channel, conn)
	}
}

func splice(a, b io.ReadWriteCloser) {
	go func() {
		_, _ = io.Copy(a, b)
		a.Close()
	}()
	_, _ = io.Copy(b, a)
	b.Close()
}

func (s *server) session(request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	terminal := false
	for r := range requests {
		var payload struct{ Command string }
		if terminal = terminal || r.Type == "pty-req"; r.Type != "exec" || ssh.Unmarshal(r.Payload, &payload) != nil {
			continue
		}
		s.mu.Lock()
		s.commands = append(s.commands, payload.Command)
		s.mu.Unlock()
		runCommand(exec.Command("/bin/sh", "-c", s.profile+"\n"+payload.Command), channel, terminal)
		return
	}
}

func runCommand(cmd *exec.Cmd, channel ssh.Channel, terminal bool) {
	if terminal {
		cmd.Args[2] = "stty -echo; " + cmd.Args[2]
		tty := must(pty.Start(cmd))
		defer tty.Close()
		go func() { _, _ = io.Copy(tty, channel) }()
		_, _ = io.Copy(channel, tty)
		_ = cmd.Wait()
		return
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	stdin := must(cmd.StdinPipe())
	go func() {
		_, _ = io.Copy(stdin, channel)
		stdin.Close()
	}()
	_ = cmd.Run()
}

// operator answers questions from a list, and records them.
type operator struct {
	secrets []string
	trusts  bool
	think   time.Duration
	asked   []string
}

func (o *operator) Secret(_ context.Context, prompt string) (string, error) {
	time.Sleep(o.think)
	o.asked = append(o.asked, prompt)
	if len(o.asked) > len(o.secrets) {
		return "", errors.New("dismissed")
	}
	return o.secrets[len(o.asked)-1], nil
}

func (o *operator) TrustHostKey(_ context.Context, host, fingerprint string) (bool, error) {
	time.Sleep(o.think)
	o.asked = append(o.asked, host+" "+fingerprint)
	return o.trusts, nil
}
