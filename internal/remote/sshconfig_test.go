package remote

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodelift/internal/remote/sshconfig"
	"nodelift/inventory"
)

const sampleConfig = `# as people write it
Include DIR/conf.d/*.conf
Host web? !web9 "db"
	HostName=%h.Example.COM
	User   deploy # trailing comment
	IdentityFile "~/keys/with space"
Host web9
	ProxyCommand nc -X connect -x "proxy:3128" %h %p
	Include DIR/ports
Match host *.example.com !originalhost db
	Port 2200
	ProxyJump ops@gate:2022
Match user deploy,admin
	HostKeyAlias deployed
Match final host db.example.com
	Port = 5022
Host *.example.com
	ConnectTimeout 7
Host *
	IdentityFile ~/keys/all
	ProxyJump none
	User fallback
`

func writeSampleConfig(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir+"/conf.d/a.conf", "Host UPPER\n Port 1022\n", 0o600)
	write(t, dir+"/conf.d/.hidden.conf", "Port 1\n", 0o600)
	write(t, dir+"/ports", "Port 9022\nHost *\n ConnectTimeout 9\n", 0o600)
	return write(t, dir+"/config", strings.ReplaceAll(sampleConfig, "DIR", dir), 0o600)
}

func resolved(t *testing.T, c inventory.Connection) *target {
	t.Helper()
	target, err := newPool(t, Options{}).resolve(t.Context(), must(requestFor(c)))
	if err != nil {
		t.Fatalf("%#v", err)
	}
	return target
}

func needSSH(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("no ssh is installed")
	}
}

func TestConfigResolution(t *testing.T) {
	isolate(t)
	config := writeSampleConfig(t)
	for _, c := range []struct {
		settings inventory.Connection
		want     string
	}{
		{inventory.Connection{Address: "web1"}, "deploy@web1.example.com:2200"},
		{inventory.Connection{Address: "web9"}, "fallback@web9:9022"},
		{inventory.Connection{Address: "db"}, "deploy@db.example.com:5022"},
		{inventory.Connection{Address: "me@::1"}, "me@[::1]:22"},
		{inventory.Connection{Address: "web1", SSHArgs: []string{"-Cp23", "-l", "flag", "-oUser=late"}}, "flag@web1.example.com:23"},
		{inventory.Connection{Address: "web1", User: "var", Port: 24, SSHArgs: []string{"-p23", "-o", "User flag"}}, "var@web1.example.com:24"},
	} {
		c.settings.SSHArgs = append(c.settings.SSHArgs, "-F", config)
		if got := resolved(t, c.settings).endpoint(); got != c.want {
			t.Errorf("%s %q: %s, want %s", c.settings.Address, c.settings.SSHArgs, got, c.want)
		}
	}
	write(t, sshconfig.ExpandHome("~/.ssh/config"), "\ufeffHost a\r\n\tPort 7\r\n\tUser u \r\n", 0o600)
	if got := resolved(t, inventory.Connection{Address: "a"}).endpoint(); got != "u@a:7" {
		t.Errorf("from a Windows editor: %s", got)
	}
}

func TestConfigMeansWhatItMeansToOpenSSH(t *testing.T) {
	needSSH(t)
	isolate(t)
	config := writeSampleConfig(t)
	essence := func(o sshconfig.Options, host string) []string {
		return slices.Concat([]string{o.HostName(host), o.Get("user"), strings.TrimPrefix(o.Get("port"), "22"), o.Get("hostkeyalias"),
			o.UnlessNone("proxyjump"), o.UnlessNone("proxycommand"), o.UnlessNone("connecttimeout")}, o["identityfile"])
	}
	for _, host := range []string{"web1", "web9", "web10", "WEB1", "db", "UPPER", "upper", "x.example.com"} {
		for _, extra := range [][]string{nil, {"-l", "admin"}, {"-o", "HostName=db.example.com", "-o", "ProxyCommand=cat 'a b'"}} {
			args := must(sshconfig.ParseCommandLine(append(extra, "-F", config)))
			ours := must(must(sshconfig.Load(config)).Resolve(host, args))
			if diff := cmp.Diff(essence(must(askSSH(t.Context(), host, args, "")), host), essence(ours, host)); diff != "" {
				t.Errorf("%s %q (-ssh +ours):\n%s", host, extra, diff)
			}
		}
	}
}

func TestMatchExecIsLeftToSSH(t *testing.T) {
	needSSH(t)
	isolate(t)
	s := newServer(t)
	config := write(t, t.TempDir()+"/config", fmt.Sprintf("Match exec \"test %%h = node\"\n HostName 127.0.0.1\n Port %d\n UserKnownHostsFile %s\n", s.port, knownHostsPath()), 0o600)
	settings := loopback(0, "root", s.keyFile, "-F", config)
	settings.Address = "node"
	if got, want := resolved(t, settings).address(), fmt.Sprint("127.0.0.1:", s.port); got != want {
		t.Fatalf("resolved to %s, want %s", got, want)
	}
	wantLogin(t, headless(t, settings))
}

func TestConfigErrors(t *testing.T) {
	isolate(t)
	t.Setenv("PATH", t.TempDir())
	path := t.TempDir() + "/config"
	wantFailure(t, headless(t, loopback(0, "", "", "-F", path)), Config, path)
	for text, mention := range map[string]string{
		"\nUser \"a":        path + " line 2: a quote",
		"Port":              path + " line 1: Port has no value",
		"Port 70000":        "70000",
		"Include " + path:   "nested",
		"\nMatch exec true": "Match exec in " + path + " line 2",
	} {
		wantFailure(t, headless(t, loopback(0, "", "", "-F", write(t, path, text, 0o600))), Config, mention)
	}
	for _, args := range [][]string{{"-Z"}, {"-o"}, {"-o", "ProxyCommand=nc", "%h"}, {"--long"}} {
		wantFailure(t, headless(t, loopback(0, "", "", args...)), Config, "--ssh-common-args")
	}
}

func FuzzJumpsAndKnownHosts(f *testing.F) {
	f.Add("a@[::1]:22,b", "h")
	f.Add("ssh -W h:0 -Cp22 a@b", "h")
	f.Add("@revoked |1|YQ==|Yg== ssh-ed25519 AAAA", "h")
	f.Fuzz(func(t *testing.T, line, host string) {
		if record, ok := parseHostRecord(line); ok {
			record.matches(host)
		}
		_, _ = lastJump(line, "")
		if jump, ok := jumpInCommand(line, &target{host: host}); ok && strings.HasPrefix(jump.alias, "-") {
			t.Errorf("an option became the bastion: %q", jump.alias)
		}
	})
}

func TestKeyAliasTokenIsNotTheRealHostName(t *testing.T) {
	isolate(t)
	for option, want := range map[string]string{"HostName=real": "/keys/Given", "HostKeyAlias=Alias": "/keys/alias"} {
		settings := inventory.Connection{Address: "Given", SSHArgs: []string{"-F", "none", "-o", "UserKnownHostsFile=/keys/%k", "-o", option}}
		if got := resolved(t, settings).userKnownHosts(); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: %q, want %s", option, got, want)
		}
	}
}
