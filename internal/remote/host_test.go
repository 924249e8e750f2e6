package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

func TestRunReturnsOnlyTheScriptsOwnBytes(t *testing.T) {
	isolate(t)
	s := newServer(t, func(s *server) {
		s.profile = `printf welcome; echo warning >&2; trap 'echo bye; echo bye >&2' EXIT; export LC_ALL=POSIX PATH=/usr/bin:/bin; set -x`
	})
	h := headless(t, s.settings())
	wantExactStreams(t, h)
	wantOutput(t, h, "", "")
	wantOutput(t, h, `printf %s "$LC_ALL"; case $PATH in */usr/local/bin*/usr/sbin*) printf +; esac # no newline`, "C+")
	wantOutput(t, h, `trap 'echo last' EXIT; set -eu; false; echo never`, "last\n")
	if result, err := h.Run(t.Context(), "if ("); err != nil || result.ExitCode == 0 || len(result.Stderr) == 0 {
		t.Errorf("a syntax error gave %+v, %v", result, err)
	}
	wantCount(t, "logins", s.logins.Load(), 1)
	if strings.Contains(strings.Join(s.commands, ""), "never") {
		t.Error("the script was passed as an argument")
	}
}

func TestScriptCutShortDoesNotRun(t *testing.T) {
	f := newFrame("echo ran\necho ran", false)
	for cut := range f.input {
		for _, part := range [][]byte{f.input[:cut], f.input[cut+1:]} {
			cmd := exec.Command("/bin/sh", "-c", f.command())
			cmd.Stdin = bytes.NewReader(part)
			if output, _ := cmd.Output(); bytes.Contains(output, []byte("ran")) || !bytes.Contains(output, f.marker("cut")) {
				t.Fatalf("%q printed %q", part, output)
			}
		}
	}
}

func TestProfileThatEatsTheScriptIsNamed(t *testing.T) {
	isolate(t)
	s := newServer(t, func(s *server) { s.profile = "read answer" })
	wantFailure(t, headless(t, s.settings()), Config, "not run", "profile")
}

func TestAccountWithoutAShellIsQuoted(t *testing.T) {
	isolate(t)
	s := newServer(t, func(s *server) { s.profile = `echo 'Please login as the user "centos"'; exit` })
	wantFailure(t, headless(t, s.settings()), Config, "centos", "-u")
}

func TestOutputIsBounded(t *testing.T) {
	isolate(t)
	h := headless(t, newServer(t).settings())
	_, err := h.Run(t.Context(), fmt.Sprintf("head -c %d /dev/zero", MaxOutput+1))
	wantError(t, err, TooLarge)
	_, err = h.Run(t.Context(), "cat /dev/zero >&2")
	wantError(t, err, TooLarge)
	wantLogin(t, h)
}

func TestBackgroundChildDoesNotHoldRun(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	wantOutput(t, headless(t, newServer(t).settings()), "("+held(dir)+") & echo started", "started\n")
	awaitFile(t, dir+"/started")
}

func TestConcurrentRunsShareAConnectionWithinMaxSessions(t *testing.T) {
	for _, limit := range []int32{1, 100} {
		isolate(t)
		s := newServer(t, func(s *server) { s.maxSessions = limit })
		h := headless(t, s.settings())
		concurrently(14, func() { wantLogin(t, h) })
		wantCount(t, "logins", s.logins.Load(), 1)
	}
}

func TestServerThatAllowsNoSessions(t *testing.T) {
	isolate(t)
	wantFailure(t, headless(t, newServer(t, func(s *server) { s.maxSessions = 0 }).settings()), Config, "MaxSessions")
}

func TestLossInMidCommandIsReportedAndNotRepeated(t *testing.T) {
	isolate(t)
	s, dir := newServer(t), t.TempDir()
	h := headless(t, s.settings())
	go func() {
		awaitFile(t, dir+"/started")
		s.dropAll()
	}()
	_, err := h.Run(t.Context(), held(dir))
	if wantError(t, err, Lost); !Retryable(err) {
		t.Error("a loss is not retryable")
	}
	wantCount(t, "sessions", s.sessions.Load(), 1)
	wantLogin(t, h)
	s.dropAll()
	wantLogin(t, h)
	wantCount(t, "logins", s.logins.Load(), 3)
}

func TestSilentLinkIsNoticed(t *testing.T) {
	isolate(t)
	wantSilenceNoticed(t, newServer(t).settings(), t.TempDir())
}

func TestContextAndCloseEndACall(t *testing.T) {
	isolate(t)
	p := newPool(t, Options{})
	h := p.Host(newServer(t).settings())
	ctx, cancel := context.WithCancel(t.Context())
	interrupted := func(ctx context.Context, interrupt func()) error {
		dir := t.TempDir()
		go func() {
			awaitFile(t, dir+"/started")
			interrupt()
		}()
		_, err := h.Run(ctx, held(dir))
		return err
	}
	if err := interrupted(ctx, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancel: %v", err)
	}
	wantLogin(t, h)
	wantError(t, interrupted(t.Context(), p.Close), Closed)
	wantFailure(t, h, Closed)
}

func TestUnreachableHosts(t *testing.T) {
	isolate(t)
	wantFailure(t, headless(t, loopback(closedPort(), "root", "")), Unreachable, "connection refused")

	stalled := loopback(relay(t, newServer(t).port, func(received int) bool { return received > 0 }), "root", "")
	stalled.Timeout = 100 * time.Millisecond
	wantFailure(t, headless(t, stalled), Unreachable, "did not finish the SSH handshake within 100ms")
}

func TestRunsShareOneTimeoutOnADeadHost(t *testing.T) {
	isolate(t)
	synctest.Test(t, func(t *testing.T) {
		h, start := blackHole(t).Host(loopback(22, "root", "")), time.Now()
		concurrently(5, func() { wantFailure(t, h, Unreachable, "no answer within 10s") })
		if waited := time.Since(start); waited != 10*time.Second {
			t.Errorf("waited %s on the test's clock", waited)
		}
	})
}

func blackHole(t *testing.T) *Pool {
	return newPool(t, Options{Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}})
}

func TestDroppedHandshakesAreRetried(t *testing.T) {
	isolate(t)
	wantLogin(t, headless(t, newServer(t, func(s *server) { s.dropFirst = 2 }).settings()))
}

func TestDial(t *testing.T) {
	isolate(t)
	h := headless(t, newServer(t).settings())
	wantTunnel(t, h)
	for addr, kind := range map[string]Kind{fmt.Sprint("127.0.0.1:", closedPort()): Unreachable, "forbidden.invalid:1": Config, "no port": Config} {
		_, err := h.Dial(t.Context(), "tcp", addr)
		wantError(t, err, kind, addr)
	}
}

func TestIdleConnectionsMakeWayAtTheDescriptorLimit(t *testing.T) {
	isolate(t)
	s, p := newServer(t), newPool(t, Options{})
	p.descriptors = newDescriptors(3)
	for range 2 {
		eachHost(p, s.settings(), 12, func(h *Host) { wantLogin(t, h) })
	}
	p.descriptors.update(func() { wantCount(t, "open connections", len(p.descriptors.open), 3) })
}

func TestLocalConnection(t *testing.T) {
	h := headless(t, inventory.Connection{Name: "localhost", Local: true, Become: true, BecomeUser: sshconfig.LocalUser()})
	wantExactStreams(t, h)
	wantTunnel(t, h)
}

func TestPoolReturnsOneHostForTheSameSettings(t *testing.T) {
	p := newPool(t, Options{})
	first, again, other := p.Host(loopback(22, "a", "")), p.Host(loopback(22, "a", "")), p.Host(loopback(22, "b", ""))
	if first != again || first == other {
		t.Error("hosts are not told apart by their settings")
	}
	if got := first.Endpoint(); got != "a@127.0.0.1:22" {
		t.Errorf("Endpoint = %q", got)
	}
}
