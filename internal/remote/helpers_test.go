package remote

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh/agent"

	"nodelift/inventory"
)

func newPool(t testing.TB, options Options) *Pool {
	p := NewPool(options)
	t.Cleanup(p.Close)
	return p
}

func headless(t testing.TB, settings inventory.Connection) *Host {
	return newPool(t, Options{}).Host(settings)
}

func wantOutput(t testing.TB, h *Host, script, want string) {
	t.Helper()
	if result, err := h.Run(t.Context(), script); err != nil {
		t.Errorf("Run: %#v", err)
	} else if string(result.Stdout) != want {
		t.Errorf("stdout = %q, want %q (stderr %q)", result.Stdout, want, result.Stderr)
	}
}

func wantLogin(t testing.TB, h *Host) {
	t.Helper()
	wantOutput(t, h, "echo in", "in\n")
}

func wantError(t testing.TB, err error, kind Kind, mentions ...string) {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Kind != kind {
		t.Errorf("error = %#v, want kind %s", err, kind)
		return
	}
	for _, mention := range mentions {
		if !strings.Contains(e.Summary+e.Evidence+e.Remedy, mention) {
			t.Errorf("%#v does not mention %q", e, mention)
		}
	}
}

func wantFailure(t testing.TB, h *Host, kind Kind, mentions ...string) {
	t.Helper()
	_, err := h.Run(t.Context(), "true")
	wantError(t, err, kind, mentions...)
}

func wantCount[N int | int32](t testing.TB, what string, got, want N) {
	t.Helper()
	if got != want {
		t.Errorf("%s: %d, want %d", what, got, want)
	}
}

// wantExactStreams sends megabytes of every byte value there and back.
func wantExactStreams(t testing.TB, h *Host) {
	t.Helper()
	data := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	script := fmt.Sprintf("cat; base64 -d <<'END'\n%sEND\nprintf 'a\\r\\n\\000b\\n\\n' >&2; test -t 1 || exit 42", base64Lines(data))
	result, err := h.Run(t.Context(), script)
	if err != nil || !bytes.Equal(result.Stdout, data) || string(result.Stderr) != "a\r\n\x00b\n\n" || result.ExitCode != 42 {
		t.Errorf("error %#v, stdout starts %s (%d bytes), stderr %q, exit %d", err,
			base64.StdEncoding.EncodeToString(result.Stdout[:min(20, len(result.Stdout))]), len(result.Stdout), result.Stderr, result.ExitCode)
	}
}

// eachHost treats one server as many hosts, all at once.
func eachHost(p *Pool, settings inventory.Connection, count int, do func(*Host)) {
	var all sync.WaitGroup
	for i := range count {
		settings.Name = fmt.Sprint("node", i)
		h := p.Host(settings)
		all.Go(func() { do(h) })
	}
	all.Wait()
}

func concurrently(count int, do func()) {
	var all sync.WaitGroup
	for range count {
		all.Go(do)
	}
	all.Wait()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func awaitFile(t testing.TB, path string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !exists(path); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("%s did not appear", path)
			return
		}
	}
}

// held is a script that touches dir/started and then runs until the test's directory is removed.
func held(dir string) string {
	return fmt.Sprintf("touch %[1]s/started; while test -e %[1]s/started; do sleep 0.05; done", dir)
}

func startAgent(t testing.TB, keys ...any) {
	keyring := agent.NewKeyring()
	for _, key := range keys {
		if err := keyring.Add(agent.AddedKey{PrivateKey: key}); err != nil {
			t.Fatal(err)
		}
	}
	dir := must(os.MkdirTemp("", "agent")) // a socket's path must be short
	listener := must(net.Listen("unix", filepath.Join(dir, "s")))
	t.Cleanup(func() {
		listener.Close()
		os.RemoveAll(dir)
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_ = agent.ServeAgent(keyring, conn)
			}()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
}

func strangers(count int) (keys []any) {
	for range count {
		keys = append(keys, newPrivateKey())
	}
	return keys
}

// muffled is a connection that swallows what it receives while silent is set.
type muffled struct {
	net.Conn
	silent func(received int) bool
	count  int
}

func (m *muffled) Read(p []byte) (int, error) {
	for {
		n, err := m.Conn.Read(p)
		if err != nil || !m.silent(m.count) {
			m.count += n
			return n, err
		}
	}
}

// relay stands before a server on loopback, and goes quiet when told, as a dead link does.
func relay(t testing.TB, port int, silent func(received int) bool) int {
	return listen(t, func(conn net.Conn) {
		if behind, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			splice(conn, &muffled{Conn: behind, silent: silent})
		}
	})
}

// wantSilenceNoticed cuts the link in mid-command, and expects an unknown outcome and then a new connection.
func wantSilenceNoticed(t testing.TB, settings inventory.Connection, dir string) {
	var silent atomic.Bool
	settings.SSHArgs = append(settings.SSHArgs, "-o", "HostKeyAlias="+loopbackName(settings.Port), "-o", "ServerAliveInterval=1", "-o", "ServerAliveCountMax=1")
	settings.Port = relay(t, settings.Port, func(int) bool { return silent.Load() })
	h := headless(t, settings)
	go func() {
		awaitFile(t, dir+"/started")
		silent.Store(true)
	}()
	_, err := h.Run(t.Context(), held(dir))
	wantError(t, err, Lost, "outcome is unknown", "keepalives")
	silent.Store(false)
	wantLogin(t, h)
}

func wantTunnel(t testing.TB, h *Host) {
	t.Helper()
	port := listen(t, func(conn net.Conn) {
		defer conn.Close()
		_, _ = io.CopyN(conn, conn, 4)
	})
	conn, err := h.Dial(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		t.Fatalf("Dial: %#v", err)
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("read past the deadline: %v", err)
	}
	_ = conn.SetReadDeadline(time.Time{})
	_, _ = io.WriteString(conn, "ping")
	if reply, err := io.ReadAll(conn); string(reply) != "ping" || err != nil {
		t.Errorf("reply %q, %v", reply, err)
	}
}

func closedPort() int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
