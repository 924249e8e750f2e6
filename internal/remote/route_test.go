package remote

import (
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"
)

// The test binary serves as a proxy command: `BINARY relay PORT` joins its stdin and stdout to that port on loopback.
func init() {
	if len(os.Args) == 3 && os.Args[1] == "relay" {
		conn := must(net.Dial("tcp", "127.0.0.1:"+os.Args[2]))
		go func() {
			_, _ = io.Copy(conn, os.Stdin)
			os.Exit(0)
		}()
		_, _ = io.Copy(os.Stdout, conn)
		os.Exit(0)
	}
}

func relayCommand(port any) string {
	return fmt.Sprint(shellescape.Quote(must(os.Executable())), " relay ", port)
}

func TestHostsShareAChainOfBastions(t *testing.T) {
	isolate(t)
	outer, inner, node := newServer(t), newServer(t), newServer(t)
	config := write(t, t.TempDir()+"/config", fmt.Sprintf("Host outer\n HostName 127.0.0.1\n Port %d\n IdentityFile %s\nHost *\n IdentityFile %s\n",
		outer.port, outer.keyFile, inner.keyFile), 0o600)
	settings := node.settings("-F", config, "-J", fmt.Sprintf("outer,ssh://jump@127.0.0.1:%d", inner.port))
	p := newPool(t, Options{Forks: 1})
	eachHost(p, settings, 10, func(h *Host) { wantLogin(t, h) })
	wantCount(t, "logins to the bastions", outer.logins.Load()+inner.logins.Load(), 2)

	outer.dropAll()
	eachHost(p, settings, 10, func(h *Host) { wantLogin(t, h) })
	wantCount(t, "logins after a loss", outer.logins.Load()+inner.logins.Load(), 4)
}

func TestBastionOpensToTheNodesKey(t *testing.T) {
	isolate(t)
	key := newPrivateKey()
	accept := func(s *server) { s.accept(publicOf(key)) }
	bastion, node := newServer(t, accept), newServer(t, accept)
	settings := loopback(node.port, "root", writeKey(t, key, ""), "-o", fmt.Sprintf("ProxyJump=ops@127.0.0.1:%d", bastion.port))
	h := headless(t, settings)
	wantLogin(t, h)
	wantTunnel(t, h)

	forgetHosts(t)
	wantFailure(t, headless(t, settings), HostKey, "At the bastion", loopbackName(bastion.port))
	settings.HostKeyChecking = false
	wantLogin(t, headless(t, settings))
}

func TestBastionFailures(t *testing.T) {
	isolate(t)
	node := newServer(t)
	wantFailure(t, headless(t, node.settings("-J", fmt.Sprint("127.0.0.1:", closedPort()))), Unreachable, "At the bastion", "refused")
	wantFailure(t, headless(t, node.settings("-J", "a,,b")), Config, "ProxyJump")
	wantFailure(t, headless(t, node.settings("-F", write(t, t.TempDir()+"/config", "ProxyJump 127.0.0.1", 0o600))), Config, "circle")
	wantFailure(t, headless(t, loopback(closedPort(), "root", node.keyFile, "-J", fmt.Sprint("127.0.0.1:", node.port))), Unreachable, "onward")
}

func TestPlainSSHProxyCommandBecomesAJump(t *testing.T) {
	isolate(t)
	bastion, node := newServer(t), newServer(t)
	option := fmt.Sprintf(`ProxyCommand=ssh -F none -W %%h:%%p -q ops@127.0.0.1 -p %d`, bastion.port)
	eachHost(newPool(t, Options{}), node.settings("-o", option+" -i "+bastion.keyFile), 10, func(h *Host) { wantLogin(t, h) })
	wantCount(t, "logins to the bastion", bastion.logins.Load(), 1)

	// Without the key only the real command, here a stand-in, can get through.
	dir := t.TempDir()
	write(t, dir+"/ssh", "#!/bin/sh\nexec "+relayCommand(node.port), 0o755)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	wantLogin(t, headless(t, node.settings("-o", option)))
	write(t, dir+"/ssh", "#!/bin/sh\nexit 255", 0o755)
	wantFailure(t, headless(t, node.settings("-o", option)), Auth, "At the bastion")
}

func TestProxyCommand(t *testing.T) {
	isolate(t)
	s := newServer(t)
	wantExactStreams(t, headless(t, s.settings("-o", "ProxyCommand="+relayCommand("%p"))))
	wantFailure(t, headless(t, s.settings("-o", `ProxyCommand sh -c "echo no route for %r@%h >&2"`)), Unreachable, "ProxyCommand", "no route for root@127.0.0.1")
}

func TestProxyCommandHasNoTerminalAndEndsWithThePool(t *testing.T) {
	isolate(t)
	s, dir := newServer(t), t.TempDir()
	proxy := write(t, dir+"/proxy", fmt.Sprintf("#!/bin/sh\necho $$ >%s/pid\nexec %s", dir, relayCommand(s.port)), 0o755)
	p := newPool(t, Options{})
	wantLogin(t, p.Host(s.settings("-o", "ProxyCommand="+proxy)))
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(dir + "/pid"))))))
	wantCount(t, "session of the proxy command", must(unix.Getsid(pid)), pid)
	p.Close()
	if unix.Kill(pid, 0) == nil {
		t.Error("the proxy command outlived the pool")
	}
}

func TestProxyJumpTakesTokens(t *testing.T) {
	isolate(t)
	l := must(newPool(t, Options{}).route(t.Context(), must(requestFor(loopback(2200, "ops", "", "-F", "none", "-J", "%r@%h,%r-inner@%h:%p"))), 0))
	if got, want := l.via.via.target.endpoint()+" "+l.via.target.endpoint(), "ops@127.0.0.1:22 ops-inner@127.0.0.1:2200"; got != want {
		t.Errorf("the bastions are %s, want %s", got, want)
	}
}
